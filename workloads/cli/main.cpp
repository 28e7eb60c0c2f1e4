#include <algorithm>
#include <cstdio>
#include <exception>
#include <system_error>

#include "workloads/cli/arguments.h"
#include "workloads/cli/output.h"

namespace conclevel::workloads {
namespace {

void flush_output() {
  if (std::fflush(stdout) == 0) return;
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

void run_workloads(const Arguments& arguments) {
  stop_on_signals();
  int most_threads = arguments.max_threads;
  for (const Workload* workload : arguments.workloads) {
    most_threads = std::max(most_threads, workload->fixed_threads);
  }
  Progress progress(most_threads, arguments.progress_path);
  std::vector<Measurement> measurements;
  for (const Workload* workload : arguments.workloads) {
    const int fixed = workload->fixed_threads;
    const int first = fixed ? fixed : arguments.min_threads;
    const int last = fixed ? fixed : arguments.max_threads;
    for (int threads = first; threads <= last; ++threads) {
      if (interrupted() && !measurements.empty()) break;
      Options options = arguments.options;
      options.threads = threads;
      Run run(options, progress);
      measurements.push_back({workload, threads, workload->run(run)});
      (arguments.json ? print_measurement_json : print_measurement)(measurements.back());
      flush_output();
    }
  }
  if (measurements.size() > 1 && !arguments.json) print_comparison(measurements);
}

void act(const Arguments& arguments) {
  switch (arguments.action) {
    case Arguments::Action::kRun:
      run_workloads(arguments);
      break;
    case Arguments::Action::kList:
      (arguments.json ? print_catalogue_json : print_catalogue)();
      break;
    case Arguments::Action::kNothing:
      break;
  }
  flush_output();
}

}  // namespace
}  // namespace conclevel::workloads

int main(int argc, char** argv) {
  using namespace conclevel::workloads;
  try {
    act(parse_arguments(argc, argv));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "conclevel-workload: %s\n", error.what());
    return dynamic_cast<const UsageError*>(&error) ? 2 : 1;
  }
}
