#pragma once

#include "conclevel/calibrate/level_costs.h"
#include "conclevel/view/style.h"

// What `calibrate` prints.
namespace conclevel::calibration {

struct Summary {
  int cpus = 0;
  std::vector<Result> results;
  std::vector<LevelCost> ladder;
  std::string profile;    // where it was saved; empty if it was not
  std::string not_saved;  // why not
  bool save_failed = false;

  // Workloads that failed, and counters that got the wrong level.
  int failures() const;
};

std::string summary_text(const Summary& summary, const Style& style);
std::string summary_json(const Summary& summary);

}  // namespace conclevel::calibration
