#pragma once

#include <string>

#include "conclevel/model/report.h"

// Prometheus's text format, as docs/metrics.md describes it.
namespace conclevel {

// Processes are grouped by name, and again by service. Only this many of each, the costliest, get
// series.
constexpr size_t kMetricNames = 20;

std::string to_prometheus(const Report& report);
std::string to_prometheus(const Overview& overview);

}  // namespace conclevel
