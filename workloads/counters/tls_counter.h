#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>

#include "workloads/harness/cache_line.h"

namespace conclevel::workloads {

// Level 0: every thread counts for itself, and the rare reader pays for adding up. The shares are
// thread_local, so there is one such counter in a process.
class TlsCounter {
 public:
  static void increment() {
    thread_local Share share;
    // With one writer, a load and a store will do. They compile to plain moves; the type is atomic
    // only so that read() may look on.
    const std::uint64_t count = share.count.load(std::memory_order_relaxed);
    share.count.store(count + 1, std::memory_order_relaxed);  // site: tls-add
  }

  static std::uint64_t read() {
    std::lock_guard guard(registry_lock_);
    std::uint64_t sum = left_by_exited_;
    for (const Share* share : live_) sum += share->count.load(std::memory_order_relaxed);
    return sum;
  }

 private:
  struct alignas(kPadding) Share {
    Share() {
      std::lock_guard guard(registry_lock_);
      live_.insert(this);
    }
    ~Share() {
      std::lock_guard guard(registry_lock_);
      left_by_exited_ += count;
      live_.erase(this);
    }
    std::atomic<std::uint64_t> count{0};
  };

  static inline std::mutex registry_lock_;
  static inline std::set<const Share*> live_;
  static inline std::uint64_t left_by_exited_ = 0;
};

}  // namespace conclevel::workloads
