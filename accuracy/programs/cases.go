// Cases for Go, with the protocol of harness.h.
package main

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"
)

// An account has cache lines of its own.
type account struct {
	lock    sync.Mutex
	balance int64
	_       [112]byte
}

var (
	accounts [4]account
	tallies  [4]account
)

//go:noinline
func deposit(a *account) {
	a.lock.Lock()
	a.balance++
	a.lock.Unlock()
}

//go:noinline
func compute() uint64 {
	x := uint64(88172645463325252)
	for i := 0; i < 500; i++ {
		x ^= x << 13
		x ^= x >> 7
		x ^= x << 17
	}
	return x
}

// Go has no plain atomic store, so steps are counted in batches that make the atomic negligible.
func goroutines(step func(worker int)) {
	for worker := range tallies {
		go func(worker int) {
			for {
				for i := 0; i < 1000; i++ {
					step(worker)
				}
				atomic.AddInt64(&tallies[worker].balance, 1000)
			}
		}(worker)
	}
}

// Lookups under a read lock, and an update every 100 ms.
func routingTable() {
	var lock sync.RWMutex
	routes := map[int]int{0: 0, 1: 1, 2: 2, 3: 3}
	go func() {
		for range time.Tick(100 * time.Millisecond) {
			lock.Lock()
			routes[0]++
			lock.Unlock()
		}
	}()
	goroutines(func(worker int) {
		lock.RLock()
		_ = routes[worker]
		lock.RUnlock()
	})
}

// Workers take uploads of 1 MB from one channel, and send their digests down another.
func workerPool() {
	uploads := make(chan []byte, 16)
	digests := make(chan [sha256.Size]byte, 16)
	go func() {
		for upload := make([]byte, 1<<20); ; {
			uploads <- upload
		}
	}()
	for range tallies {
		go func() {
			for upload := range uploads {
				digests <- sha256.Sum256(upload)
			}
		}()
	}
	go func() {
		for range digests {
			atomic.AddInt64(&tallies[0].balance, 1)
		}
	}()
}

func idleServer() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				panic(err)
			}
			go io.Copy(connection, connection)
		}
	}()
}

// Go's own account of the waiting, to compare with.
func saveBlockProfile(path string) {
	file, err := os.Create(path)
	if err == nil {
		defer file.Close()
		err = pprof.Lookup("block").WriteTo(file, 1)
	}
	if err != nil {
		panic(err)
	}
}

func main() {
	modes := map[string]func(){
		"mutex":       func() { goroutines(func(int) { deposit(&accounts[0]) }) },
		"own-mutex":   func() { goroutines(func(worker int) { deposit(&accounts[worker]) }) },
		"atomic":      func() { goroutines(func(int) { atomic.AddInt64(&accounts[0].balance, 1) }) },
		"independent": func() { goroutines(func(int) { compute() }) },
		"rwmutex":     routingTable,
		"pool":        workerPool,
		"idle":        idleServer,
	}
	for name, start := range waitingModes {
		modes[name] = start
	}
	if len(os.Args) != 2 || modes[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: go MODE; accuracy/cases/go.toml lists the modes")
		os.Exit(2)
	}
	if path := os.Getenv("BLOCK_PROFILE"); path != "" {
		runtime.SetBlockProfileRate(1)
		defer saveBlockProfile(path)
	}
	modes[os.Args[1]]()
	time.Sleep(100 * time.Millisecond)
	fmt.Println("ready")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		var total int64
		for i := range tallies {
			total += atomic.LoadInt64(&tallies[i].balance)
		}
		fmt.Println(total)
	}
}
