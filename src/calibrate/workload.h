#pragma once

#include <string>
#include <vector>

#include "conclevel/calibrate/cases.h"
#include "conclevel/model/snapshot.h"

// Running conclevel-workload.
namespace conclevel::calibration {

// Beside our own executable, or else on PATH. Throws Error.
std::string find_workload_program();
std::string list_workloads(const std::string& program);

// The steady state of one case.
struct Trial {
  TraceInfo info;
  std::vector<Snapshot> snapshots;
  Measurement measurement;
  std::string error;  // if the workload failed
};

// Throws Error if tracing fails. A stop signal cuts it short, and makes it an error.
Trial run_trial(const std::string& program, const Case& subject, const Options& options);

}  // namespace conclevel::calibration
