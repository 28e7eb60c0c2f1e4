#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace conclevel::workloads {

// Level 2: the three-state mutex of Ulrich Drepper's "Futexes Are Tricky". It is unfair, and that
// is why it is fast: a running thread takes the lock many times over while another is in the
// kernel.
struct FutexMutex {
  enum State : int { kFree, kHeld, kContended };

  void lock() {
    State seen = kFree;
    if (state.compare_exchange_strong(seen, kHeld, std::memory_order_acquire)) return;
    // We cannot know whether others wait too, so from here on we take the lock as contended.
    while (state.exchange(kContended, std::memory_order_acquire) != kFree) {
      // Returns at once if the state has changed meanwhile, as it mostly has.
      syscall(SYS_futex, &state, FUTEX_WAIT_PRIVATE, kContended, nullptr);  // site: futex-mutex
    }
  }

  void unlock() {
    if (state.exchange(kFree, std::memory_order_release) == kContended) {
      syscall(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
    }
  }

  std::atomic<State> state{kFree};
};

}  // namespace conclevel::workloads
