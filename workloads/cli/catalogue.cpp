#include "workloads/cli/catalogue.h"

#include "workloads/async/async.h"
#include "workloads/controls/controls.h"
#include "workloads/counters/counters.h"
#include "workloads/io/io.h"
#include "workloads/matrix/matrix.h"

namespace conclevel::workloads {

const std::vector<Workload>& catalogue() {
  // clang-format off
  static const std::vector<Workload> workloads = {
    // name, family, function, description,
    //   signature,
    //   pattern, alone, fits, over, CPUs needed, fixed number of threads
    {"tls-add", "counters", tls_add, "a counter per thread, summed by the reader",
     "no atomics, system calls or switches",
     "", {"0"}, {"0"}, {"0"}},
    {"cas-multi", "counters", cas_multi, "64 padded slots; a thread whose CAS fails moves on",
     "time in atomics, on lines that one thread uses at a time",
     "uncontended-atomic", {"1"}, {"1"}, {"1"}},
    {"atomic-add", "counters", atomic_add, "one atomic increment",
     "time in one atomic, on one word that all threads use",
     "true-sharing", {"1"}, {"2"}, {"2"}, 2},
    {"cas-add", "counters", cas_add, "one compare-and-swap loop",
     "time in one atomic, on one word that all threads use",
     "true-sharing", {"1"}, {"2"}, {"2"}, 2},
    {"mutex-add", "counters", mutex_add, "an increment under std::mutex",
     "many futex calls, but on a minority of operations; few of them sleep",
     "contended-lock", {"1"}, {"2"}, {"2"}, 2},
    {"futex-mutex", "counters", futex_mutex, "Drepper's three-state futex mutex",
     "many futex calls, but on a minority of operations; few of them sleep",
     "contended-lock", {"1"}, {"2"}, {"2"}, 2},
    {"ticket-yield", "counters", ticket_yield, "a ticket lock whose waiters call sched_yield",
     "a yield or more per operation; they switch only when over",
     "yield-loop", {"1"}, {"3"}, {"4"}, 2},
    {"ticket-blocking", "counters", ticket_blocking, "a ticket lock whose waiters sleep; wakes all",
     "a sleep and a wake-up per operation",
     "lock-convoy", {"1"}, {"4"}, {"4"}, 2},
    {"queued-fifo", "counters", queued_fifo, "a queue of sleeping waiters; wakes the next",
     "a sleep and a wake-up per operation",
     "lock-convoy", {"1"}, {"4"}, {"4"}, 2},
    {"ticket-spin", "counters", ticket_spin, "a ticket lock whose waiters spin",
     "time on one load, no system calls; when over, a time slice per operation",
     "preempted-spin", {"1"}, {"2"}, {"5"}, 2},
    {"always-wake", "counters", always_wake, "a lock whose unlock always calls futex",
     "a futex wake per operation, which wakes nobody",
     "syscall-per-op", {"3"}, {"3"}, {}},

    {"compute", "controls", compute, "arithmetic in registers",
     "user time only; when over, run-queue delay too",
     "", {"0"}, {"0"}, {"0"}},
    {"idle-pool", "controls", idle_pool, "a thread pool with nothing to do",
     "every worker asleep on one condition variable",
     "", {"idle"}, {"idle"}, {"idle"}},
    {"busy-pool", "controls", busy_pool, "a thread pool kept full of millisecond tasks",
     "user time, and a lock taken a few hundred times a second",
     "", {"0"}, {"0"}, {"0"}},
    {"deadlock", "controls", deadlock, "two threads take two mutexes in opposite orders",
     "each thread asleep on a mutex that the other owns",
     "deadlock", {"deadlock"}, {"deadlock"}, {"deadlock"}, 1, 2},
    {"blocked-holder", "controls", blocked_holder, "sleeps for 10 ms while holding a mutex",
     "waits of milliseconds for a mutex whose owner is asleep",
     "blocked-holder", {}, {"5"}, {"5"}},

    {"async-deferred", "async", async_deferred, "std::async, deferred, on a slow primality test",
     "user time on the main thread; no new thread",
     "", {"0"}, {"0"}, {"0"}, 1, 1},
    {"async-default", "async", async_default, "the same with no launch policy",
     "user time; one new thread for each long call",
     "", {"0"}, {"0"}, {"0"}, 1, 1},
    {"async-thread", "async", async_thread, "the same with launch::async",
     "user time; one new thread for each long call",
     "", {"0"}, {"0"}, {"0"}, 1, 1},
    {"async-promise", "async", async_promise, "the same with a thread and std::promise",
     "user time; one new thread for each long call",
     "", {"0"}, {"0"}, {"0"}, 1, 1},
    {"async-packaged", "async", async_packaged, "the same with a thread and std::packaged_task",
     "user time; one new thread for each long call",
     "", {"0"}, {"0"}, {"0"}, 1, 1},
    {"async-churn", "async", async_churn, "std::async with a new thread for each tiny task",
     "a fork, an exit and a sleep per operation",
     "thread-churn", {"4"}, {"4"}, {"4"}, 1, 1},

    {"matrix-serial", "matrix", matrix_serial, "counts a matrix's odd elements on one thread",
     "user time only",
     "", {"0"}, {"0"}, {"0"}, 1, 1},
    {"matrix-shared", "matrix", matrix_shared, "in parallel, into adjacent slots, one for each row",
     "time on plain stores to different words of a line, which keeps changing",
     "false-sharing", {"0"}, {"2"}, {}, 2},
    {"matrix-padded", "matrix", matrix_padded, "the same with the slots 128 bytes apart",
     "user time, and one atomic for each row",
     "", {"0"}, {"0"}, {}},
    {"matrix-local", "matrix", matrix_local, "the same into a local, stored once a row",
     "user time, and one atomic for each row",
     "", {"0"}, {"0"}, {}},
    {"matrix-per-worker", "matrix", matrix_per_worker, "into adjacent slots, one for each worker",
     "time on plain stores to one line, a word for each thread",
     "false-sharing", {"0"}, {"2"}, {}, 2},

    {"io-ideal", "io", io_ideal, "map-reduce over connections that have no latency",
     "user time only",
     "", {"0"}, {"0"}, {"0"}},
    {"io-futures", "io", io_futures, "the same, with the latency hidden by futures",
     "user time; the epoll threads wait for I/O while the workers compute",
     "", {"0", "1"}, {"0", "1"}, {"0", "1"}},
    {"io-blocking", "io", io_blocking, "the same, with the workers blocking in read",
     "the workers wait for I/O, which is not synchronisation",
     "", {"0", "idle"}, {"0", "idle"}, {"0", "idle"}},
  };
  // clang-format on
  return workloads;
}

}  // namespace conclevel::workloads
