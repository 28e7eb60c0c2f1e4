#pragma once

// A ticket lock is fair: take a number, and wait until it is served. Fairness has a price. Only one
// particular thread may go next, and if that thread is not on a CPU, nobody goes.

#include <sched.h>

#include <atomic>
#include <cstdint>

namespace conclevel::workloads {

// Level 2 while every thread has a CPU. With more threads it is level 5: the waiters burn their
// whole time slices, keeping off the CPU the very thread that they wait for.
struct SpinningTicketLock {
  void lock() {
    const std::uint64_t ticket = next.fetch_add(1, std::memory_order_relaxed);
    while (serving.load(std::memory_order_acquire) != ticket) {  // site: ticket-spin
    }
  }

  // Only the holder writes `serving`, so this needs no atomic addition.
  void unlock() {
    serving.store(serving.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  std::atomic<std::uint64_t> next{0};
  std::atomic<std::uint64_t> serving{0};
};

// Level 3 while every thread has a CPU: the yields find nothing else to run, and are mere system
// calls. With more threads they really switch, which is level 4.
struct YieldingTicketLock {
  void lock() {
    const std::uint64_t ticket = next.fetch_add(1, std::memory_order_relaxed);
    while (serving.load(std::memory_order_acquire) != ticket) {
      sched_yield();  // site: ticket-yield
    }
  }

  void unlock() {
    serving.store(serving.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  std::atomic<std::uint64_t> next{0};
  std::atomic<std::uint64_t> serving{0};
};

}  // namespace conclevel::workloads
