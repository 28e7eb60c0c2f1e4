// An HTTP service on net/http. Each path is a problem or a fix.
// Arguments: its port, the size of its pools, and optionally the port of a PostgreSQL server.
package main

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"log"
	"net/http"
	"os"
	"runtime/metrics"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	_ "github.com/lib/pq"
)

var (
	cacheMu  sync.Mutex
	permits  chan struct{}
	queued   atomic.Int32 // at permits
	database *sql.DB
	blob     = make([]byte, 1<<19)
)

func render()  { sha256.Sum256(blob) }
func backend() { time.Sleep(time.Millisecond) } // stands for a remote call

func cpuLocked() {
	cacheMu.Lock()
	render()
	cacheMu.Unlock()
}

func ioLocked() {
	cacheMu.Lock()
	backend()
	cacheMu.Unlock()
}

func withPermit(work func()) {
	queued.Add(1)
	permits <- struct{}{}
	queued.Add(-1)
	work()
	<-permits
}

func loadOrder() {
	if _, err := database.Exec("select pg_sleep(0.005)"); err != nil {
		log.Fatal(err)
	}
}

// The time waited so far for mutexes and for connections, by the runtime's and the pool's counters.
func waited() (mutexes, connections float64) {
	sample := []metrics.Sample{{Name: "/sync/mutex/wait/total:seconds"}}
	metrics.Read(sample)
	if database != nil {
		connections = database.Stats().WaitDuration.Seconds()
	}
	return sample[0].Value.Float64(), connections
}

func stats(w http.ResponseWriter, _ *http.Request) {
	const period = 200 * time.Millisecond
	mutexesBefore, connectionsBefore := waited()
	time.Sleep(period)
	mutexes, connections := waited()
	fmt.Fprintf(w, "mean waiters: %.1f by /sync/mutex/wait, %.1f by DB.Stats; %d queued for a permit",
		(mutexes-mutexesBefore)/period.Seconds(), (connections-connectionsBefore)/period.Seconds(),
		queued.Load())
}

func main() {
	size, err := strconv.Atoi(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	permits = make(chan struct{}, size)
	if len(os.Args) > 3 {
		address := "postgres://guest@127.0.0.1:" + os.Args[3] + "/postgres?sslmode=disable"
		if database, err = sql.Open("postgres", address); err != nil {
			log.Fatal(err)
		}
		database.SetMaxOpenConns(size)
		database.SetMaxIdleConns(size)
	}
	for path, handle := range map[string]func(){
		"/cpulock": cpuLocked,
		"/cpufree": render,
		"/cpupool": func() { withPermit(render) },
		"/iolock":  ioLocked,
		"/iofree":  backend,
		"/iopool":  func() { withPermit(backend) },
		"/order":   loadOrder,
		"/leak":    func() { permits <- struct{}{} },
	} {
		handle := handle
		http.HandleFunc(path, func(http.ResponseWriter, *http.Request) { handle() })
	}
	http.HandleFunc("/stats", stats)
	http.HandleFunc("/ping", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "pong") })
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], nil))
}
