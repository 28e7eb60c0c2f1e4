#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conclevel/calibrate/options.h"
#include "conclevel/model/report.h"

// What `calibrate` runs, and what it finds.
namespace conclevel::calibration {

// One workload with one number of threads.
struct Case {
  std::string workload;
  std::string family;
  std::string column;  // "alone", "fits" or "over"
  int threads = 0;
  std::vector<std::string> expected;  // "0" to "5", or states; empty if that is not fixed
  std::string skip_reason;            // why it cannot run on this machine; empty if it can

  std::string label() const { return workload + ":" + column; }
};

// The workload's own account of a run.
struct Measurement {
  int threads = 0;
  double operations = 0;
  double seconds = 0;
  std::optional<double> ns_per_op;
};

struct Result {
  Case subject;
  std::string error;  // why the workload gave no measurement
  Measurement measurement;
  std::optional<Report> report;  // empty if it did not run to its end

  std::string observed() const;  // in the terms of Case::expected
  // Empty without both a verdict and an expectation.
  std::optional<bool> matches() const;
  std::optional<double> calls_per_op() const;  // futex calls and yields
  std::optional<double> switches_per_op() const;
};

// `catalogue` is the output of `conclevel-workload list --json`. Throws UsageError for a name in
// `options` that selects nothing.
std::vector<Case> select_cases(const std::string& catalogue, const Options& options, int cpus,
                               bool emulated);
// From the workload's --json. Throws Error.
Measurement parse_measurement(const std::string& text);

}  // namespace conclevel::calibration
