#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "workloads/cli/catalogue.h"

namespace conclevel::workloads {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Arguments {
  enum class Action { kRun, kList, kNothing };

  Action action = Action::kRun;
  std::vector<const Workload*> workloads;
  int min_threads = 1;
  int max_threads = 1;
  bool json = false;
  std::string progress_path;
  Options options;
};

// Answers --help and --version itself. Throws UsageError.
Arguments parse_arguments(int argc, char** argv);

}  // namespace conclevel::workloads
