#pragma once

#include "src/analysis/waits/observed.h"

namespace conclevel {

// A wait that had not ended when the trace did, whether the kernel or a runtime reported it.
struct Unended {
  const WaitGroup* group = nullptr;
  ObjectKey on;
  Pid owner = 0;
  bool timed = false;
  double age = 0;
  std::optional<size_t> stack;
};

// Empty unless the thread waits on a futex word or a runtime's lock.
std::optional<Unended> unended_wait(const Observed& seen, const ThreadEvidence& thread);
// The own frame of the sleep that a thread is in, or none.
std::vector<Frame> wait_sites(const Observed& seen, const ThreadEvidence& thread);

// A wait that has lasted this long, and still does, counts as one that does not end.
double least_stuck_age(const Observed& seen, const WaitGroup& group);

}  // namespace conclevel
