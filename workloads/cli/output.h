#pragma once

#include <optional>
#include <vector>

#include "workloads/cli/catalogue.h"

namespace conclevel::workloads {

struct Measurement {
  const Workload* workload;
  int threads;
  Result result;

  // Thread time for each operation, so that perfect scaling keeps it constant.
  std::optional<double> ns_per_op() const {
    if (result.operations == 0) return std::nullopt;
    return threads * result.seconds * 1e9 / result.operations;
  }
};

void print_catalogue();
void print_catalogue_json();

void print_measurement(const Measurement& measurement);
void print_measurement_json(const Measurement& measurement);
// A row for each workload and a column for each number of threads.
void print_comparison(const std::vector<Measurement>& measurements);

}  // namespace conclevel::workloads
