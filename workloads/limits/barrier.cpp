#include <pthread.h>

#include <atomic>

#include "workloads/controls/arithmetic.h"
#include "workloads/harness/team.h"
#include "workloads/limits/limits.h"

pthread_barrier_t round_barrier;

namespace conclevel::workloads {
namespace {

constexpr std::uint64_t kShareSteps = 1'000'000;
constexpr int kLargestShare = 4;

// A round has one share of work for each thread, and three more. An operation is a round.
Result simulate(Run& run, bool even) {
  const int threads = run.options.threads;
  const std::uint64_t mean = kShareSteps * (threads - 1 + kLargestShare) / threads;
  // Thread 0 names the last round before the barrier, so that all see it after the same one.
  std::atomic<std::uint64_t> last_round = 0;
  pthread_barrier_init(&round_barrier, nullptr, threads);
  Result result = run_team(run, [&](Worker& worker) {
    const bool first = worker.index == 0;
    const std::uint64_t steps = even ? mean : kShareSteps * (first ? kLargestShare : 1);
    std::uint64_t state = worker.index;
    std::uint64_t round = 0;
    do {
      state = step_generator(state, steps);  // site: uneven-barrier-work
      ++round;
      if (first && stopping()) last_round = round;
      pthread_barrier_wait(&round_barrier);  // site: uneven-barrier
      if (first) worker.progress.add(worker.index, 1);
    } while (round != last_round);
    expect_equal("a thread's result", state, jump_generator(worker.index, round * steps));
  });
  pthread_barrier_destroy(&round_barrier);
  return result;
}

}  // namespace

// The first thread has four times the work of the others, who wait for it in every round.
Result uneven_barrier(Run& run) {
  return simulate(run, false);
}

Result even_barrier(Run& run) {
  return simulate(run, true);
}

}  // namespace conclevel::workloads
