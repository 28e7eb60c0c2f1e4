#include "workloads/controls/arithmetic.h"
#include "workloads/controls/controls.h"
#include "workloads/harness/team.h"

namespace conclevel::workloads {

// Level 0 with any number of threads: queueing for a CPU is not synchronisation.
Result compute(Run& run) {
  return run_team(run, [](Worker& worker) {
    constexpr std::uint64_t kSteps = 1000;
    std::uint64_t state = worker.index;
    const std::uint64_t done = worker.repeat(64, [&] { state = step_generator(state, kSteps); });
    expect_equal("the generator", state, jump_generator(worker.index, done * kSteps));
  });
}

}  // namespace conclevel::workloads
