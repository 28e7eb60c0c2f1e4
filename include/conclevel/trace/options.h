#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conclevel/model/basics.h"

namespace conclevel {

// What to trace, as the user put it: attach and top. With nothing set, every process.
struct TargetOptions {
  std::vector<Pid> pids;
  std::string name;
  int port = 0;
  // At most one of these three.
  std::string cgroup;
  std::string unit;
  std::string container;
  bool children = false;

  bool names_cgroup() const { return !cgroup.empty() || !unit.empty() || !container.empty(); }
};

constexpr double kUsualTraceSeconds = 3;

// How a trace is taken: attach, run and top.
struct TraceOptions {
  std::string record;
  bool force = false;
  bool exact = false;
  std::optional<double> overhead;  // a share of CPU time
  bool debuginfod = false;
  bool verbose = false;
};

}  // namespace conclevel
