#include "workloads/controls/arithmetic.h"
#include "workloads/controls/controls.h"
#include "workloads/controls/task_queue.h"
#include "workloads/harness/team.h"

conclevel::workloads::TaskQueue pool_queue;

namespace conclevel::workloads {
namespace {

// Every task queues a successor, so the backlog stays as it began.
Result run_pool(Run& run, int backlog) {
  constexpr std::uint64_t kTaskSteps = 2'000'000;  // a few milliseconds
  pool_queue.tasks = {};
  pool_queue.closed = false;
  for (int seed = 0; seed < backlog; ++seed) pool_queue.push(seed);

  auto serve = [](Worker& worker) {
    while (const auto seed = pool_queue.pop()) {
      const std::uint64_t state = step_generator(*seed, kTaskSteps);
      expect_equal("a task's result", state, jump_generator(*seed, kTaskSteps));
      pool_queue.push(state);
      worker.progress.add(worker.index, 1);
    }
  };
  Result result = run_team(run, serve, [] { pool_queue.close(); });
  expect_equal("the backlog", pool_queue.tasks.size(), backlog);
  return result;
}

}  // namespace

// Every worker sleeps on a futex all the time, and none of that is contention.
Result idle_pool(Run& run) {
  return run_pool(run, 0);
}

// Level 0: the workers share a lock, but take it only once in milliseconds.
Result busy_pool(Run& run) {
  return run_pool(run, 4 * run.options.threads);
}

}  // namespace conclevel::workloads
