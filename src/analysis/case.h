#pragma once

#include "src/analysis/lines.h"
#include "src/analysis/wait_groups.h"

namespace conclevel {

// The part of one thread's time that a finding accounts for.
struct Charge {
  double user_samples = 0;
  double kernel_samples = 0;
  double asleep = 0;
  double queued = 0;
  double in_kernel_lock = 0;  // asleep or spinning: the hooks do not tell which
};

struct Claim {
  Finding finding;
  std::map<Pid, Charge> charges;
  std::string_view special_advice;  // from a runtime
  Pid longest_tid = 0;              // who had the longest of finding.waits

  void charge_calls(const WaitGroup& group);
  void charge_sleeps(const WaitGroup& group);
  void charge_samples(const CellSet& cells, double share = 1);
};

// What the detectors work on. Each takes what it explains out of `groups` and `lines`, so that no
// time is counted twice.
class Case {
 public:
  Case(const Evidence& facts, const TraceInfo& trace);

  const Evidence& evidence;
  const TraceInfo& info;
  double cpu = 0;
  double sample_seconds = 0;  // the CPU time that one sample stands for
  std::vector<WaitGroup> groups;
  std::map<LineKey, CellSet> lines;
  std::vector<Claim> claims;
  std::map<Pid, double> polling_samples;
  std::vector<std::string> notes;

  // Whether samples show which instruction was slow, as levels 0 to 2 need.
  bool sees_instructions() const;
  double per_second(double count) const { return ratio(count, evidence.seconds); }
  // The samples on the lines that a group's words are in.
  CellSet cells_under(const WaitGroup& group) const;
  void take_lines(const CellSet& cells);

  // A claim with a group's name, sites, stacks and wait statistics, and as yet no charges.
  Claim describe(const WaitGroup& group, int level, Pattern pattern) const;
  // The same for samples on memory, named after those of the preferred kind.
  Claim describe(const CellSet& cells, Access preferred, int level, Pattern pattern) const;
  // Charges the calls on a group and the atomics under it, and takes both out of the case.
  void take(WaitGroup& group, Claim& claim);
  // The same for the mutex and the internal words that go with a condition variable.
  void take_companions(const WaitGroup& group, Claim& claim);
  // Works out what the claim costs, and files it.
  void add(Claim claim);
};

// High with ample observations, low with only a few.
Confidence confidence_from(double seen, double ample);

}  // namespace conclevel
