// Goroutines pass each other such small items that parking and waking them is the cost. No thread
// need sleep for that, so it shows only as samples in the scheduler.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

// A service under light load also spends much of its little CPU time in the scheduler.
constexpr double kBusyCpus = 0.7;
// Both must take this share of CPU time. Operations on a buffered channel seldom switch, and timers
// and the network switch without a channel.
constexpr double kNotableShare = 0.05;

struct GoroutineHandoffs {
  std::vector<std::string> evidence(const Subject& subject) const {
    return {fmt::format(
        "{} of CPU time goes to channel operations, and to parking and waking goroutines.",
        human_share(subject.cpu_share))};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {
        "Give the channel a buffer, or send batches, so that a goroutine does more between two "
        "switches.",
        1};
  }
};

// The samples in some of a runtime's functions, and no deeper in the user's own code.
struct SamplesIn {
  std::map<Pid, double> plain;
  CellSet atomics;

  double share(const Observed& seen) const {
    double samples = atomics.samples();
    for (const auto& [tid, own] : plain) samples += own;
    return ratio(samples, seen.evidence.samples);
  }
};

using Functions = runtime::Names runtime::Runtime::*;

double share_in(const Observed& seen, Pid pid, const StackWeights& stacks, Functions functions) {
  double inside = 0;
  for (const runtime::Runtime* runtime : seen.evidence.runtimes_of(pid)) {
    for (const auto& [stack, weight] : stacks) {
      const Stack& frames = seen.evidence.stacks()[stack];
      if (frames.front().library && runtime::has_function(frames, runtime->*functions))
        inside += weight;
    }
  }
  return ratio(inside, weight_of(stacks));
}

// Few plain samples have a stack, but all those on atomics have their function.
SamplesIn samples_in(const Observed& seen, Functions functions) {
  SamplesIn samples;
  for (const auto& [tid, thread] : seen.evidence.threads) {
    const double plain =
        thread.samples - thread.kernel_samples - thread.atomic_samples - thread.spin_samples;
    if (const double share = share_in(seen, thread.pid, thread.ran_in, functions); share > 0)
      samples.plain[tid] = plain * share;
  }
  for (const auto& [key, line] : seen.evidence.lines) {
    for (const auto& [where, cell] : line) {
      if (where.access == Access::atomic &&
          share_in(seen, key.pid, cell.stacks, functions) > limit::kMost) {
        samples.atomics.members.push_back({key, where, &cell});
      }
    }
  }
  return samples;
}

}  // namespace

Proposals propose_goroutine_handoff(const Observed& seen) {
  const WaitGroup* busiest = nullptr;
  for (const WaitGroup& group : seen.groups) {
    if (group.goroutine_seconds() == 0 || (group.role != Role::work && group.role != Role::queue))
      continue;
    if (busiest == nullptr || group.tasks->turns > busiest->tasks->turns) busiest = &group;
  }
  if (busiest == nullptr || busiest->tasks->turns == 0 || seen.per_second(seen.cpu) < kBusyCpus)
    return {};
  SamplesIn samples = samples_in(seen, &runtime::Runtime::channel_functions);
  const SamplesIn switching = samples_in(seen, &runtime::Runtime::switch_functions);
  if (std::min(samples.share(seen), switching.share(seen)) < kNotableShare) return {};
  for (const auto& [tid, more] : switching.plain) samples.plain[tid] += more;

  Proposal proposal = propose_on(seen, *busiest, 4, Pattern::handoff, Sleeps::none);
  proposal.plain_samples = std::move(samples.plain);
  proposal.cells.add(samples.atomics);
  proposal.cells.add(switching.atomics);
  proposal.at_most = Confidence::medium;
  proposal.facts = facts_of<GoroutineHandoffs>();
  return {proposal};
}

}  // namespace conclevel
