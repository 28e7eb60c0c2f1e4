#pragma once

#include <chrono>
#include <cstdint>

#include "workloads/io/descriptor.h"

namespace conclevel::workloads {

// A simulated server: a timerfd, which becomes readable once the latency has passed.
class Connection {
 public:
  static constexpr std::uint64_t kAnswer = 1;  // how often the timer has fired

  explicit Connection(std::chrono::nanoseconds latency);

  int fd() const { return timer_.get(); }
  // Blocks until the answer has come.
  std::uint64_t read() const;

 private:
  Descriptor timer_;
};

// Raises the limit on open files to make room for this many, or throws with the remedy.
void reserve_descriptors(int count);

}  // namespace conclevel::workloads
