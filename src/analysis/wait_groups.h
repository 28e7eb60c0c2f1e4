#pragma once

#include "conclevel/model/report.h"
#include "src/analysis/runtimes/runtimes.h"

namespace conclevel {

// The words or descriptors that make up one thing that threads wait on, and how they behave on it.
struct WaitGroup {
  ObjectKey key;  // the busiest
  std::vector<ObjectKey> members;
  WaitObject total;
  const KnownLock* known = nullptr;
  bool per_waiter = false;  // each waiter has a word or descriptor of its own
  bool scattered = false;   // many minor words, which have only their insignificance in common
  bool claimed = false;     // by a finding
  bool ambiguous = false;   // its sleeps could be for a lock or for work

  // It waits as a three-state or priority-inheritance mutex does.
  bool mutex_like() const;
  // Descriptors carry data and events; only these two are ever used as locks.
  bool can_be_lock() const { return key.call == Call::futex || key.call == Call::semaphore; }
  bool is_lock() const { return known != nullptr || mutex_like(); }
  // The threads that wake are the threads that wait, as on a lock and unlike on a work queue.
  bool mutual() const;
  // CPU time between sleeps, for the threads that sleep here.
  double run_between_sleeps(const Evidence& evidence) const;
  // Its threads wake each other often, and do little in between.
  bool brisk(const Evidence& evidence) const;
  double woken_per_wake() const;
  // The stacks of those who wait, or failing that of those who call.
  const StackWeights& paying_stacks() const;
};

// `sample_seconds` is the CPU time that one sample stands for.
std::vector<WaitGroup> group_waits(const Evidence& evidence, double sample_seconds);

}  // namespace conclevel
