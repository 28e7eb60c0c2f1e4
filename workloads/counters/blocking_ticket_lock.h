#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace conclevel::workloads {

// Level 4: a ticket lock whose waiters sleep. The lock passes to a sleeper, and long before that
// thread is awake the last holder is back with a new ticket and falls asleep too. This is a convoy:
// once begun, it makes every operation pay for a sleep and a wake-up.
struct BlockingTicketLock {
  void lock() {
    const std::uint64_t ticket = next.fetch_add(1, std::memory_order_relaxed);
    if (serving.load(std::memory_order_acquire) == ticket) return;
    std::unique_lock guard(mutex);
    while (serving.load(std::memory_order_acquire) != ticket) {
      turn.wait(guard);  // site: ticket-blocking
    }
  }

  void unlock() {
    // The mutex keeps this from falling between a waiter's last look and its sleep.
    std::lock_guard guard(mutex);
    const std::uint64_t successor = serving.load(std::memory_order_relaxed) + 1;
    serving.store(successor, std::memory_order_release);
    // One condition variable cannot single out the successor, so all waiters are woken.
    if (next.load(std::memory_order_relaxed) != successor) turn.notify_all();
  }

  std::atomic<std::uint64_t> next{0};
  std::atomic<std::uint64_t> serving{0};
  std::mutex mutex;
  std::condition_variable turn;
};

}  // namespace conclevel::workloads
