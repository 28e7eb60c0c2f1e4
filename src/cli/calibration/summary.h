#pragma once

#include "conclevel/view/style.h"
#include "src/cli/calibration/ladder.h"

// What `calibrate` prints.
namespace conclevel::calibration {

struct Summary {
  int cpus = 0;
  std::vector<Result> results;
  std::vector<Rung> ladder;
  std::string profile;    // where it was saved; empty if it was not
  std::string not_saved;  // why not

  // Workloads that failed, and counters that got the wrong level.
  int failures() const;
};

std::string summary_text(const Summary& summary, const Style& style);
std::string summary_json(const Summary& summary);

}  // namespace conclevel::calibration
