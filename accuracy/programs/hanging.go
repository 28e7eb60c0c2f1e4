// Cases of goroutines that wait on channels for good, and of some that only seem to.
package main

import "time"

// The hub tells its subscriber of each event, and the subscriber reports to the hub.
func hub(report func(events chan<- int)) {
	events, deliveries := make(chan int), make(chan int)
	go func() {
		for event := range events {
			if event != 0 {
				deliveries <- event
			}
		}
	}()
	go func() {
		for range deliveries {
			time.Sleep(remoteCall)
			report(events)
		}
	}()
	go func() {
		for range time.Tick(2 * remoteCall) {
			go publish(events)
			go publish(events)
			time.Sleep(5 * remoteCall)
		}
	}()
}

func publish(events chan<- int) {
	events <- 1 // waiter
	count(0, 1)
}

func acknowledge(events chan<- int) { events <- 0 }

// Sixteen producers have filled a buffer that nobody needs just now.
func prefetch() {
	tickets := make(chan uint64, 8)
	clients(16, func() { tickets <- churn(100) })
}

// Each request gives up on its reply, and leaves a sender behind.
func leakSenders() {
	clients(1, func() {
		reply := make(chan int)
		go func() { reply <- 1 }()
		time.Sleep(5 * remoteCall)
	})
}

func init() {
	waitingModes["hung-hub"] = func() { hub(acknowledge) }
	waitingModes["live-hub"] = func() { hub(func(events chan<- int) { go acknowledge(events) }) }
	waitingModes["prefetch"] = prefetch
	waitingModes["leaked-senders"] = leakSenders
}
