#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace conclevel::workloads {

// Level 3, even on one thread: the lock does not record whether anyone waits, so every unlock has
// to ask the kernel. FutexMutex cures that with a third state.
struct AlwaysWakeLock {
  // A few microseconds: enough to outlast a holder that is running.
  static constexpr int kSpins = 4000;

  void lock() {
    while (true) {
      for (int spin = 0; spin < kSpins; ++spin) {
        if (held.load(std::memory_order_relaxed)) continue;
        if (!held.exchange(1, std::memory_order_acquire)) return;
      }
      syscall(SYS_futex, &held, FUTEX_WAIT_PRIVATE, 1, nullptr);
    }
  }

  void unlock() {
    held.store(0, std::memory_order_release);
    syscall(SYS_futex, &held, FUTEX_WAKE_PRIVATE, 1);  // site: always-wake
  }

  std::atomic<int> held{0};
};

}  // namespace conclevel::workloads
