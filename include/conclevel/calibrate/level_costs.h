#pragma once

#include "conclevel/calibrate/cases.h"

namespace conclevel::calibration {

// What an operation at one level costs on this machine.
struct LevelCost {
  int level = 0;
  std::string source;  // the case that measures it
  std::optional<double> ns;
};

// One for each level, measured or not.
std::vector<LevelCost> level_costs_from(const std::vector<Result>& results);
// Whether every cost that a machine with these CPUs can measure was measured.
bool is_complete(const std::vector<LevelCost>& ladder, int cpus);
// Replaces the costs that were measured. False if there is none.
bool apply_level_costs(const std::vector<LevelCost>& ladder, Costs& costs);

}  // namespace conclevel::calibration
