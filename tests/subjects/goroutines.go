// Goroutines that wait for good, each kind in a function of its own. Before it waits, each prints
// the line on which it will, and the address of the object.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"reflect"
	"runtime"
	"sync"
	"time"
)

type job struct{ id int }

var (
	mutex   sync.Mutex
	shared  = make(chan *job, 3)
	rwmutex sync.RWMutex
	group   sync.WaitGroup
)

// The wait is on the line after the call.
//
//go:noinline
func next(name string, object any) {
	_, _, line, _ := runtime.Caller(1)
	address := uintptr(0)
	if object != nil {
		address = reflect.ValueOf(object).Pointer()
	}
	fmt.Println(name, line+1, address)
}

// Small enough to be inlined.
func acquire() { mutex.Lock() }

func onMutex() {
	next("onMutex", &mutex)
	acquire()
}

func onWriter() {
	next("onWriter", &rwmutex)
	rwmutex.Lock()
}

func onReader() {
	for rwmutex.TryRLock() {
		rwmutex.RUnlock()
		time.Sleep(time.Millisecond)
	}
	next("onReader", &rwmutex)
	rwmutex.RLock()
}

func onGroup() {
	next("onGroup", &group)
	group.Wait()
}

func onCond() {
	cond := sync.NewCond(new(sync.Mutex))
	cond.L.Lock()
	var visible any
	if runtime.Version() >= "go1.26" {
		visible = cond
	}
	next("onCond", visible)
	cond.Wait()
}

func onReceive() {
	next("onReceive", shared)
	<-shared
}

func onSend() {
	results := make(chan int)
	next("onSend", results)
	results <- 1
}

func onPermit() {
	request, cancel := context.WithCancel(context.Background())
	defer cancel()
	permits, deadline := make(chan struct{}, 1), time.After(time.Hour)
	permits <- struct{}{}
	next("onPermit", permits)
	select {
	case permits <- struct{}{}:
	case <-request.Done():
	case <-deadline:
	}
}

func onSignal() {
	wake := make(chan struct{}, 1)
	next("onSignal", wake)
	<-wake
}

func onSelect() {
	first, second := make(chan int), make(chan string)
	next("onSelect", nil)
	select {
	case <-first:
	case second <- "":
	}
}

func onTicker() {
	next("onTicker", nil)
	<-time.Tick(time.Hour)
}

func onSleep() {
	next("onSleep", nil)
	time.Sleep(time.Hour)
}

func listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	return listener
}

func onAccept() {
	listener := listen()
	next("onAccept", nil)
	listener.Accept()
}

// The server never answers the first request, which keeps the only connection.
func onTransport() {
	listener, transport := listen(), &http.Transport{MaxConnsPerHost: 1}
	client, url := http.Client{Transport: transport}, "http://"+listener.Addr().String()
	go func() {
		next("onTransport.func1", nil)
		client.Get(url)
	}()
	connection, _ := listener.Accept()
	defer connection.Close()
	next("onTransport", transport)
	client.Get(url)
}

func main() {
	mutex.Lock()
	rwmutex.RLock()
	group.Add(1)
	for _, wait := range []func(){onMutex, onMutex, onMutex, onWriter, onWriter, onReader, onGroup,
		onCond, onReceive, onSend, onPermit, onSignal, onSelect, onTicker, onSleep, onAccept, onTransport} {
		go wait()
	}
	next("main", nil)
	os.Stdin.Read(make([]byte, 1))
}
