#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "workloads/cli/output.h"

namespace conclevel::workloads {

using Json = nlohmann::ordered_json;

void print_catalogue_json() {
  Json rows = Json::array();
  for (const Workload& workload : catalogue()) {
    rows.push_back({{"name", workload.name},
                    {"family", workload.family},
                    {"description", workload.description},
                    {"signature", workload.signature},
                    {"pattern", workload.pattern.empty() ? Json() : Json(workload.pattern)},
                    {"alone", workload.alone},
                    {"fits", workload.fits},
                    {"over", workload.over},
                    {"min_cpus", workload.min_cpus}});
  }
  fmt::print("{}\n", rows.dump());
}

void print_measurement_json(const Measurement& measurement) {
  const std::optional<double> cost = measurement.ns_per_op();
  const Json row = {{"name", measurement.workload->name},
                    {"threads", measurement.threads},
                    {"seconds", measurement.result.seconds},
                    {"operations", measurement.result.operations},
                    {"ns_per_op", cost ? Json(*cost) : Json()}};
  fmt::print("{}\n", row.dump());
}

}  // namespace conclevel::workloads
