#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>
#include <string>

#include "workloads/cli/output.h"

namespace conclevel::workloads {
namespace {

std::string outcomes_text(const Outcomes& outcomes) {
  return outcomes.empty() ? "not fixed" : fmt::format("{}", fmt::join(outcomes, " or "));
}

std::string expectation_text(const Workload& workload) {
  std::string text = outcomes_text(workload.fits);
  if (workload.alone != workload.fits || workload.over != workload.fits) {
    text = fmt::format("alone {}, fits {}, over {}", outcomes_text(workload.alone), text,
                       outcomes_text(workload.over));
  }
  return workload.pattern.empty() ? text : fmt::format("{} ({})", text, workload.pattern);
}

std::string cost_text(const Measurement& measurement) {
  const std::optional<double> cost = measurement.ns_per_op();
  return cost ? fmt::format("{:.{}f}", *cost, *cost < 100 ? 1 : 0) : "-";
}

}  // namespace

void print_catalogue() {
  fmt::print(
      "Expected levels are for one thread (alone), 2 to CPUs threads (fits), and at\n"
      "least twice as many threads as CPUs (over).\n");
  std::string_view family;
  for (const Workload& workload : catalogue()) {
    if (workload.family != family) fmt::print("\n{}\n", workload.family);
    family = workload.family;
    fmt::print("  {:<19}{}\n      expect: {}\n      {}\n", workload.name, workload.description,
               expectation_text(workload), workload.signature);
  }
}

void print_measurement(const Measurement& measurement) {
  const Result& result = measurement.result;
  fmt::print("{}, {} thread{}: {} operation{} in {:.3f} s", measurement.workload->name,
             measurement.threads, measurement.threads == 1 ? "" : "s", result.operations,
             result.operations == 1 ? "" : "s", result.seconds);
  if (measurement.ns_per_op()) fmt::print(", {} ns/op", cost_text(measurement));
  fmt::print("\n");
  if (!result.remark.empty()) fmt::print("  {}\n", result.remark);
}

void print_comparison(const std::vector<Measurement>& measurements) {
  std::set<int> columns;
  std::vector<const Workload*> rows;
  std::map<const Workload*, std::map<int, std::string>> cells;
  for (const Measurement& measurement : measurements) {
    if (!cells.contains(measurement.workload)) rows.push_back(measurement.workload);
    columns.insert(measurement.threads);
    cells[measurement.workload][measurement.threads] = cost_text(measurement);
  }

  fmt::print("\n{:<18}", "ns/op; threads:");
  for (int threads : columns) fmt::print(" {:>11}", threads);
  fmt::print("\n");
  for (const Workload* workload : rows) {
    fmt::print("{:<18}", workload->name);
    auto& row = cells[workload];
    for (int threads : columns) fmt::print(" {:>11}", row.contains(threads) ? row[threads] : "-");
    fmt::print("\n");
  }
}

}  // namespace conclevel::workloads
