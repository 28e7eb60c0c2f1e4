#pragma once

#include "src/cli/calibration/cases.h"

namespace conclevel::calibration {

// What an operation at one level costs on this machine.
struct Rung {
  int level = 0;
  std::string source;  // the case that measures it
  std::optional<double> ns;
};

// One rung for each level, measured or not.
std::vector<Rung> ladder_from(const std::vector<Result>& results);
// Whether every cost that a machine with these CPUs can measure was measured.
bool is_complete(const std::vector<Rung>& ladder, int cpus);
// Replaces the costs that were measured. False if there is none.
bool apply_ladder(const std::vector<Rung>& ladder, Costs& costs);

}  // namespace conclevel::calibration
