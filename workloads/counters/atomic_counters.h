#pragma once

#include <atomic>
#include <cstdint>

#include "workloads/harness/cache_line.h"

namespace conclevel::workloads {

// Level 2: one instruction, but its cache line has to come from the core that used it last.
struct alignas(kPadding) AtomicCounter {
  void increment() {
    value.fetch_add(1, std::memory_order_relaxed);  // site: atomic-add
  }
  std::uint64_t read() const { return value; }

  std::atomic<std::uint64_t> value{0};
};

// Level 2, and dearer: the line can be lost between the load and the exchange, which then fails.
struct alignas(kPadding) CasCounter {
  void increment() {
    std::uint64_t seen = value.load(std::memory_order_relaxed);
    while (!value.compare_exchange_weak(seen, seen + 1)) {  // site: cas-add
    }
  }
  std::uint64_t read() const { return value; }

  std::atomic<std::uint64_t> value{0};
};

// Level 1: a failed exchange means that the slot has another user, so the loser moves on. Soon
// every running thread has a line to itself.
struct StripedCounter {
  static constexpr unsigned kSlots = 64;

  void increment() {
    thread_local unsigned mine = 0;
    while (true) {
      std::atomic<std::uint64_t>& value = slots[mine].value;
      std::uint64_t seen = value.load(std::memory_order_relaxed);
      if (value.compare_exchange_strong(seen, seen + 1)) return;  // site: cas-multi
      mine = (mine + 1) % kSlots;
    }
  }

  std::uint64_t read() const {
    std::uint64_t sum = 0;
    for (const Slot& slot : slots) sum += slot.value;
    return sum;
  }

  struct alignas(kPadding) Slot {
    std::atomic<std::uint64_t> value{0};
  };
  Slot slots[kSlots];
};

}  // namespace conclevel::workloads
