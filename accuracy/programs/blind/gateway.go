// Blind cases in Go. Usage: MODE [fixed].
package main

import (
	"bufio"
	"context"
	"crypto/sha512"
	"fmt"
	"io"
	"log"
	"math/rand"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

var done atomic.Int64

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func repeat(goroutines int, step func()) {
	for i := 0; i < goroutines; i++ {
		go func() {
			for {
				step()
			}
		}()
	}
}

// upstream is the other process of proxy. It answers each request after 10 ms.
func upstream() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Println(listener.Addr())
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(10 * time.Millisecond)
		io.WriteString(w, "in stock")
	}))
	io.Copy(io.Discard, os.Stdin)
}

func fetchStock(client *http.Client, url string) {
	response := must(client.Get(url))
	defer response.Body.Close()
	must(io.Copy(io.Discard, response.Body))
	done.Add(1)
}

var upstreamInput io.Writer // open until this process ends

// proxy makes 24 calls at once through a transport that allows 4 connections, or 24.
func proxy(fixed bool) {
	child := exec.Command(must(os.Executable()), "upstream")
	upstreamInput = must(child.StdinPipe())
	output := must(child.StdoutPipe())
	must(0, child.Start())
	var address string
	must(fmt.Fscanln(output, &address))
	transport := &http.Transport{MaxConnsPerHost: 4, MaxIdleConnsPerHost: 24}
	if fixed {
		transport.MaxConnsPerHost = 24
	}
	client := &http.Client{Transport: transport}
	repeat(24, func() { fetchStock(client, "http://"+address) })
}

// lookUp registers its context with the parent and removes it again, under the parent's mutex.
func lookUp(parent context.Context) {
	_, cancel := context.WithCancel(parent)
	cancel()
}

var stops []context.CancelFunc

// contexts derives every lookup's context from the server's, or from one for each worker.
func contexts(fixed bool) {
	derive := func(parent context.Context) context.Context {
		child, stop := context.WithCancel(parent)
		stops = append(stops, stop)
		return child
	}
	server := derive(context.Background())
	for worker := 0; worker < 2; worker++ {
		parent := server
		if fixed {
			parent = derive(server)
		}
		repeat(1, func() {
			for i := 0; i < 1000; i++ {
				lookUp(parent)
			}
			done.Add(1000)
		})
	}
}

func consume(events <-chan []byte) {
	for event := range events {
		sha512.Sum512(event)
		done.Add(1)
	}
}

// partitions routes events by tenant, where one tenant sends nine in ten, or by their number.
func partitions(fixed bool) {
	var queues [4]chan []byte
	for i := range queues {
		queues[i] = make(chan []byte, 32)
		go consume(queues[i])
	}
	event, number := make([]byte, 256<<10), 0
	repeat(1, func() {
		number++
		key := 0
		if fixed {
			key = number
		} else if rand.Intn(10) == 0 {
			key = 1 + rand.Intn(3)
		}
		queues[key%len(queues)] <- event
	})
}

var registry struct {
	sync.Mutex
	probes int
}

func probeHost() { time.Sleep(2 * time.Millisecond) }

func checkHostLocked() {
	registry.Lock()
	defer registry.Unlock()
	probeHost()
	registry.probes++
	done.Add(1)
}

func checkHost() {
	probeHost()
	registry.Lock()
	defer registry.Unlock()
	registry.probes++
	done.Add(1)
}

// checks probes 10 hosts every 50 ms, however long the probes take.
func checks(fixed bool) {
	check := checkHostLocked
	if fixed {
		check = checkHost
	}
	ticker := time.NewTicker(50 * time.Millisecond)
	repeat(1, func() {
		<-ticker.C
		for host := 0; host < 10; host++ {
			go check()
		}
	})
}

func main() {
	modes := map[string]func(bool){
		"proxy": proxy, "contexts": contexts, "partitions": partitions, "checks": checks,
	}
	arguments := append(os.Args[1:], "", "")
	if arguments[0] == "upstream" {
		upstream()
		return
	}
	start := modes[arguments[0]]
	if start == nil {
		log.Fatal("usage: gateway proxy|contexts|partitions|checks [fixed]")
	}
	start(arguments[1] == "fixed")
	time.Sleep(180 * time.Millisecond)
	fmt.Println("ready")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		fmt.Println(done.Load())
	}
}
