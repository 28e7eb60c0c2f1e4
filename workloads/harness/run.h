#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "workloads/harness/options.h"
#include "workloads/harness/progress.h"
#include "workloads/harness/stop.h"

namespace conclevel::workloads {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

struct Result {
  double seconds = 0;
  std::uint64_t operations = 0;
  std::string remark;  // what else the family measures, in words
};

// One run of one workload: its settings, its clock and its count of operations.
class Run {
 public:
  // For workloads that have no end of their own.
  static constexpr double kDefaultSeconds = 1;

  Run(const Options& settings, Progress& counts);

  void start_clock();
  // Says that the steady state has begun, and has it end after --seconds, or else after `limit`.
  void steady(std::optional<double> limit = kDefaultSeconds) const;
  // The time and the operations since start_clock().
  Result result() const;
  // Including those before the clock started.
  std::uint64_t all_operations() const { return progress.total() - of_earlier_runs_; }

  const Options options;
  Progress& progress;

 private:
  Clock::time_point start_;
  std::uint64_t of_earlier_runs_;
  std::uint64_t untimed_ = 0;
};

// How a workload checks its own result. Throws if the two differ.
void expect_equal(std::string_view what, std::uint64_t actual, std::uint64_t expected);

}  // namespace conclevel::workloads
