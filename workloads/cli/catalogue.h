#pragma once

#include <string_view>
#include <vector>

#include "workloads/harness/run.h"

namespace conclevel::workloads {

// The verdicts that are right: "0" to "5", "idle" or "deadlock". Empty if that is not fixed.
using Outcomes = std::vector<std::string_view>;

struct Workload {
  std::string_view name;
  std::string_view family;
  Result (*run)(Run&);
  std::string_view description;
  std::string_view signature;  // what it looks like from outside
  std::string_view pattern;    // empty if it is healthy
  Outcomes alone;              // with one thread
  Outcomes fits;               // with 2 to CPUs threads
  Outcomes over;               // with at least twice as many threads as CPUs
  int min_cpus = 1;            // that `fits` and `over` need
  int fixed_threads = 0;       // if not 0, it replaces --threads
};

const std::vector<Workload>& catalogue();

}  // namespace conclevel::workloads
