#pragma once

#include "src/analysis/rules/table.h"

namespace conclevel {

// The part of one thread's time that a claim accounts for.
struct Charge {
  double user_samples = 0;
  double kernel_samples = 0;
  double asleep = 0;
  double queued = 0;
  double in_kernel_lock = 0;  // asleep or spinning: the hooks do not tell which
};

// A proposal that was granted, with its kin.
struct Claim {
  Proposal proposal;           // of the costliest of them, with the operations of all
  std::vector<size_t> groups;  // those that it has whole
  CellSet cells;
  size_t objects = 1;  // how many locks it covers
  std::map<Pid, Charge> charges;
  double goroutine_seconds = 0;
  double samples = 0;
  double seconds = 0;
  Confidence confidence = Confidence::low;
};

// Who has each part of the time. No part is given twice.
struct Attribution {
  std::vector<Claim> claims;  // the findings, costliest first
  std::vector<Claim> others;  // polling, and notes
  // For each group: the claim that has it, and which of its sleeps that is charged for.
  std::vector<std::optional<size_t>> claim_of;
  std::vector<Sleeps> charged;
};

// The rules may be given in any order: precedence is their place in kRules.
Attribution arbitrate(const Observed& seen, std::span<const Rule> rules);

// High with ample observations, low with only a few.
Confidence confidence_from(double observations, double ample);
double charged_sleep(const WaitUse& use, Sleeps sleeps);

}  // namespace conclevel
