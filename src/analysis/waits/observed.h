#pragma once

#include "src/analysis/waits/prices.h"
#include "src/analysis/waits/wait_group.h"

namespace conclevel {

// The evidence, with its waits grouped into objects that each have a role. It is all that a rule
// sees.
struct Observed {
  Observed(const Evidence& facts, const TraceInfo& trace);

  const Evidence& evidence;
  const TraceInfo& info;
  Prices prices;
  double cpu = 0;
  double sample_seconds = 0;  // the CPU time that one sample stands for
  std::map<LineKey, CellSet> lines;
  // A busy condition variable comes before the mutex that goes with it.
  std::vector<WaitGroup> groups;

  // Whether samples show which instruction was slow, as levels 0 to 2 need.
  bool sees_instructions() const;
  // That the program may run on.
  int allowed_cpus() const { return evidence.allowed_cpus > 0 ? evidence.allowed_cpus : info.cpus; }
  double per_second(double count) const { return ratio(count, evidence.seconds); }
  size_t index_of(const WaitGroup& group) const { return &group - groups.data(); }
  // The share of its life for which a thread wanted a CPU.
  double busy_share(Pid tid) const;
};

// The steps that make its groups, in order.
std::vector<WaitGroup> split_waits(const Evidence& evidence);
std::vector<WaitGroup> join_waits(const Observed& seen, std::vector<WaitGroup> groups);
void measure_switching(const Observed& seen, WaitGroup& group);
Holders find_holders(const Observed& seen, const WaitGroup& group);
std::pair<Role, Reason> role_of(const Observed& seen, const WaitGroup& group);

}  // namespace conclevel
