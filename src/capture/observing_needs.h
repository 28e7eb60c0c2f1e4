#pragma once

#include <span>

#include "conclevel/model/snapshot.h"
#include "conclevel/probe/probe.h"

// What one slice says about how to observe the next.
namespace conclevel {

// How much of its share of the budget the call hook deserves, from 0 to 1. It slows every system
// call on the machine, and counts only futex, yield, semaphore and memory calls.
double need_for_calls(const Snapshot& snapshot);
// Whether the looks found tasks that hold each other up.
bool looks_matter(const Snapshot& snapshot, bool machine_full);

// The stacks for the slice after `slices` others, the last of which had this many samples.
cl_allowance stack_allowance(unsigned slices, Count samples, bool sparing = false);
// Whether sites and objects count as new again, so that each stretch of a trace has its own stacks.
bool wants_fresh_stacks(unsigned slices);

// Whether the CPUs that took a sample since `since_ns` took them at the same moments.
bool samples_in_phase(std::span<const CpuActivity> cpus, double period, std::uint64_t since_ns);

}  // namespace conclevel
