#pragma once

#include <cstdint>
#include <mutex>

#include "workloads/harness/cache_line.h"

namespace conclevel::workloads {

// A plain integer under a lock. The lock alone decides the level.
template <class Lock>
struct alignas(kPadding) LockedCounter {
  void increment() {
    std::lock_guard guard(lock);  // site: mutex-add
    ++value;
  }

  std::uint64_t read() {
    std::lock_guard guard(lock);
    return value;
  }

  std::uint64_t value = 0;
  Lock lock;
};

}  // namespace conclevel::workloads
