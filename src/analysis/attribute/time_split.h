#pragma once

#include "src/analysis/attribute/arbiter.h"

namespace conclevel {

// Where the time went, for the whole and for each thread.
struct TimeAccount {
  TimeSplit whole;                 // with the waits of goroutines that a finding is charged for
  std::vector<ThreadRow> threads;  // costliest first
};

TimeAccount split_time(const Observed& seen, const Attribution& attribution);
// Whether a group's waits may be a cost that no finding accounts for.
bool is_unclassified(const Observed& seen, const Attribution& attribution, const WaitGroup& group);

}  // namespace conclevel
