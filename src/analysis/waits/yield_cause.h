#pragma once

#include "src/analysis/waits/observed.h"

namespace conclevel {

// What yields are for, where a runtime makes them on its way to sleep for a lock. Their own stacks
// show only the runtime. At most one of these is set.
struct YieldCause {
  const WaitGroup* lock = nullptr;
  const WaitGroup* queue = nullptr;  // whose own lock the two ends meet at, for each item
  // A lock that no look found anybody asleep on, and the stacks of those that were taking it.
  std::optional<TaskObjectKey> approached;
  StackWeights approached_from;
};

// `seconds` is the time that the yields take. A lock that is slept on for longer is no cause.
YieldCause cause_of_yields(const Observed& seen, const WaitGroup& yields, double seconds);

}  // namespace conclevel
