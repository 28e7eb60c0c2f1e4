#pragma once

#include <string>

namespace conclevel {

// How a trace is taken: attach, run and top.
struct TraceOptions {
  std::string record;
  bool force = false;
  bool exact = false;
  double overhead = 0.02;
  bool debuginfod = false;
  bool verbose = false;
};

}  // namespace conclevel
