#pragma once

#include "src/runtime/jvm/vm_structs.h"

namespace conclevel::runtime::jvm {

// The time for which the VM has stopped every Java thread, at safepoints.
class Pauses {
 public:
  explicit Pauses(VmStructs& vm);

  // Seconds since the call before. With -XX:-UsePerfData the VM keeps no count, and a look that
  // finds the collector at work stands for all the time since the last one.
  double since_last(double now, bool collecting);

 private:
  Target& target_;
  Address counter_ = 0;
  double ticks_a_second_ = 0;
  std::optional<double> last_time_;
  std::uint64_t last_ticks_ = 0;
};

}  // namespace conclevel::runtime::jvm
