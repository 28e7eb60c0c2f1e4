// Cases in which goroutines wait for each other. accuracy/cases/go.toml names the lines that are
// marked "waiter" and "holder".
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math/rand"
	"sync"
	"sync/atomic"
	"time"
)

// Stands for a call to another server.
const remoteCall = 2 * time.Millisecond

//go:noinline
func churn(rounds int) uint64 {
	x := uint64(rounds)
	for ; rounds > 0; rounds-- {
		x = x*6364136223846793005 + 1
	}
	return x
}

func count(worker int, steps int64) {
	atomic.AddInt64(&tallies[worker%len(tallies)].balance, steps)
}

// Each client repeats a request that is long enough to be counted alone.
func clients(number int, request func()) {
	for client := 0; client < number; client++ {
		go func(client int) {
			for {
				request()
				count(client, 1)
			}
		}(client)
	}
}

var cacheLock sync.Mutex

func renderLocked() {
	cacheLock.Lock() // waiter
	churn(200_000)   // holder
	cacheLock.Unlock()
}

func renderFirst() {
	churn(200_000)
	cacheLock.Lock()
	cacheLock.Unlock()
}

func fetchLocked() {
	cacheLock.Lock()       // waiter
	time.Sleep(remoteCall) // holder
	cacheLock.Unlock()
	churn(20_000)
}

func fetchFirst() {
	time.Sleep(remoteCall)
	cacheLock.Lock()
	cacheLock.Unlock()
	churn(20_000)
}

var settingsLock sync.RWMutex

func readSettings() {
	settingsLock.RLock() // waiter
	settingsLock.RUnlock()
	time.Sleep(remoteCall / 2)
}

func reloadLocked() {
	settingsLock.Lock()
	time.Sleep(10 * remoteCall) // holder
	settingsLock.Unlock()
}

func reloadFirst() {
	time.Sleep(10 * remoteCall)
	settingsLock.Lock()
	settingsLock.Unlock()
}

func settings(reload func()) {
	clients(1, reload)
	clients(16, readSettings)
}

var connections chan struct{}

func callBackend(request context.Context) {
	select { // waiter
	case connections <- struct{}{}:
	case <-request.Done():
		return
	}
	time.Sleep(remoteCall) // holder
	<-connections
}

func permits(size int) {
	connections = make(chan struct{}, size)
	request, cancel := context.WithCancel(context.Background())
	time.AfterFunc(24*time.Hour, cancel)
	clients(16, func() { callBackend(request) })
}

// A database whose every statement takes one remote call.
type slowDatabase struct{}

func (d slowDatabase) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (slowDatabase) Driver() driver.Driver                          { return nil }
func (slowDatabase) Prepare(string) (driver.Stmt, error)            { return nil, errors.New("unused") }
func (slowDatabase) Begin() (driver.Tx, error)                      { return nil, errors.New("unused") }
func (slowDatabase) Close() error                                   { return nil }
func (slowDatabase) Exec(string, []driver.Value) (driver.Result, error) {
	time.Sleep(remoteCall) // holder
	return driver.ResultNoRows, nil
}

func saveOrder(database *sql.DB) {
	if _, err := database.Exec("INSERT"); err != nil { // waiter
		panic(err)
	}
}

func databasePool(size int) {
	database := sql.OpenDB(slowDatabase{})
	database.SetMaxOpenConns(size)
	database.SetMaxIdleConns(size)
	clients(16, func() { saveOrder(database) })
}

// 400 workers share 200 short jobs a second.
func quietService() {
	jobs := make(chan int, 64)
	for worker := 0; worker < 400; worker++ {
		go func() {
			for rounds := range jobs {
				churn(rounds)
				count(0, 1)
			}
		}()
	}
	go func() {
		for range time.Tick(5 * time.Millisecond) {
			jobs <- 100_000
		}
	}()
}

var stock, ledger sync.Mutex

func sell() {
	stock.Lock()
	time.Sleep(10 * remoteCall)
	ledger.Lock() // waiter
	ledger.Unlock()
	stock.Unlock()
}

func refund() {
	ledger.Lock()
	time.Sleep(10 * remoteCall)
	stock.Lock() // waiter
	stock.Unlock()
	ledger.Unlock()
}

// The service goes on, so Go's own check for deadlocks never fires.
func shop(second func()) {
	quietService()
	go sell()
	go second()
}

func compress(blocks <-chan int, packed chan<- int) {
	for block := range blocks {
		churn(block) // holder
		packed <- block
	}
}

func readBlocks(blocks chan<- int) {
	for {
		churn(100_000)
		blocks <- 1_000_000 // waiter
	}
}

func pipeline(compressors int) {
	blocks, packed := make(chan int, 8), make(chan int, 8)
	go readBlocks(blocks)
	for i := 0; i < compressors; i++ {
		go compress(blocks, packed)
	}
	clients(1, func() { <-packed })
}

func simulate(worker int, draw func() float64) {
	for ; ; count(worker, 1000) {
		for i := 0; i < 1000; i++ {
			draw() // waiter
		}
	}
}

func monteCarlo(shared bool) {
	rand.Seed(1)
	for worker := range tallies {
		if shared {
			go simulate(worker, rand.Float64)
		} else {
			go simulate(worker, rand.New(rand.NewSource(int64(worker))).Float64)
		}
	}
}

func applyRule(events <-chan int) {
	for rounds := range events { // waiter
		churn(rounds)
	}
}

func dispatch(rules []chan int) {
	for ; ; count(0, 1000) {
		for i := 0; i < 1000; i++ {
			rules[i%len(rules)] <- 200 // waiter
		}
	}
}

func fanOut(buffer int) {
	rules := make([]chan int, 8)
	for i := range rules {
		rules[i] = make(chan int, buffer)
		go applyRule(rules[i])
	}
	go dispatch(rules)
}

// 100,000 idle sessions, each on a channel of its own, with the clients started in their midst.
func crowd(request func()) {
	var started sync.WaitGroup
	for session := 0; session < 100_000; session++ {
		if session == 54_321 {
			clients(32, request)
		}
		started.Add(1)
		go func(messages chan string) {
			started.Done()
			<-messages
		}(make(chan string))
	}
	started.Wait()
}

var waitingModes = map[string]func(){
	"long-section":     func() { clients(8, renderLocked) },
	"short-section":    func() { clients(8, renderFirst) },
	"sleep-under-lock": func() { clients(32, fetchLocked) },
	"sleep-unlocked":   func() { clients(32, fetchFirst) },
	"slow-writer":      func() { settings(reloadLocked) },
	"quick-writer":     func() { settings(reloadFirst) },
	"few-permits":      func() { permits(2) },
	"enough-permits":   func() { permits(16) },
	"small-sql-pool":   func() { databasePool(2) },
	"large-sql-pool":   func() { databasePool(16) },
	"idle-workers":     quietService,
	"deadlock":         func() { shop(refund) },
	"lock-order":       func() { shop(sell) },
	"slow-stage":       func() { pipeline(1) },
	"wide-stage":       func() { pipeline(2) },
	"global-rand":      func() { monteCarlo(true) },
	"own-rand":         func() { monteCarlo(false) },
	"fanout":           func() { fanOut(0) },
	"buffered-fanout":  func() { fanOut(1000) },
	"crowd":            func() { crowd(fetchLocked) },
}
