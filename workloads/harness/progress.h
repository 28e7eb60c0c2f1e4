#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>

#include "workloads/harness/cache_line.h"

namespace conclevel::workloads {

// Operations done so far, in one slot for each worker. Given a path, the slots are that file, and
// another process can follow the run by summing the 64-bit words at multiples of 128 bytes.
class Progress {
 public:
  Progress(int workers, const std::string& path);
  Progress(const Progress&) = delete;
  ~Progress();

  // A slot has one writer, so this needs no atomic instruction that a tracer could blame.
  void add(int worker, std::uint64_t operations) {
    auto& count = slots_[worker].count;
    count.store(count.load(std::memory_order_relaxed) + operations, std::memory_order_relaxed);
  }
  std::uint64_t total() const;

 private:
  struct alignas(kPadding) Slot {
    std::atomic<std::uint64_t> count;
  };
  std::span<Slot> slots_;
};

}  // namespace conclevel::workloads
