#include "workloads/harness/run.h"

#include <fmt/format.h>

#include <cstdio>
#include <stdexcept>

namespace conclevel::workloads {

Run::Run(const Options& settings, Progress& counts)
    : options(settings), progress(counts), of_earlier_runs_(counts.total()) {
  reset_stop();
}

void Run::start_clock() {
  untimed_ = all_operations();
  start_ = Clock::now();
}

void Run::steady(std::optional<double> limit) const {
  if (options.seconds) limit = options.seconds;
  if (limit) stop_after(*limit);
  if (options.announce_ready) std::fputs("ready\n", stderr);
}

Result Run::result() const {
  return {seconds_since(start_), all_operations() - untimed_};
}

void expect_equal(std::string_view what, std::uint64_t actual, std::uint64_t expected) {
  if (actual == expected) return;
  throw std::logic_error(fmt::format("{} is {} but should be {}; this is a bug in the workload",
                                     what, actual, expected));
}

}  // namespace conclevel::workloads
