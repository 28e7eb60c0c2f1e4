#pragma once

#include <vector>

#include "conclevel/base/fd.h"

namespace conclevel {

// A timer on every online CPU, each of which runs a BPF program.
class SampleTimers {
 public:
  // Throws Error if it cannot.
  void start(int program, unsigned cpus, double period);
  void restart();

 private:
  std::vector<Fd> events_;
  std::uint64_t period_ns_ = 0;
};

// How long a timer that runs this program interrupts a thread for; 0 if it cannot be measured.
double time_a_sample(int program);

}  // namespace conclevel
