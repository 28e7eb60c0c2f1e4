#pragma once

#include <condition_variable>
#include <mutex>
#include <queue>

namespace conclevel::workloads {

// Level 4: a fair lock that wakes only the next in line. That spares it the herd of
// BlockingTicketLock, but not the convoy, for the lock is still handed to a sleeping thread.
struct QueuedLock {
  struct Waiter {
    std::condition_variable turn;
    bool owns_lock = false;
  };

  void lock() {
    std::unique_lock guard(mutex);
    if (!held) {
      held = true;
      return;
    }
    Waiter self;
    waiters.push(&self);
    while (!self.owns_lock) {
      self.turn.wait(guard);  // site: queued-fifo
    }
  }

  void unlock() {
    std::lock_guard guard(mutex);
    if (waiters.empty()) {
      held = false;
      return;
    }
    // The lock stays held as it changes hands, so no newcomer can jump the queue. Notifying under
    // the mutex keeps the Waiter, which is on the other thread's stack, alive for long enough.
    Waiter* successor = waiters.front();
    waiters.pop();
    successor->owns_lock = true;
    successor->turn.notify_one();
  }

  std::mutex mutex;
  bool held = false;
  std::queue<Waiter*> waiters;
};

}  // namespace conclevel::workloads
