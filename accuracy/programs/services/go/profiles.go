package main

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// SIGUSR1 turns the block and mutex profiles on, and SIGUSR2 off, so that the benchmark can
// measure what they cost.
func init() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1, syscall.SIGUSR2)
	go func() {
		for received := range signals {
			rate := 0
			if received == syscall.SIGUSR1 {
				rate = 1
			}
			runtime.SetBlockProfileRate(rate)
			runtime.SetMutexProfileFraction(rate)
		}
	}()
}
