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

// Each thread's plain samples that are in these functions, and no deeper in the user's own code.
std::map<Pid, double> samples_in(const Observed& seen,
                                 runtime::Names runtime::Runtime::*functions) {
  std::map<Pid, double> samples;
  for (const auto& [tid, thread] : seen.evidence.threads) {
    const double plain =
        thread.samples - thread.kernel_samples - thread.atomic_samples - thread.spin_samples;
    for (const runtime::Runtime* runtime : seen.evidence.runtimes_of(thread.pid)) {
      for (const auto& [stack, weight] : thread.ran_in) {
        const Stack& frames = seen.evidence.stacks()[stack];
        if (frames.front().library && runtime::has_function(frames, runtime->*functions)) {
          samples[tid] += plain * weight / weight_of(thread.ran_in);
        }
      }
    }
  }
  return samples;
}

double share_of_samples(const Observed& seen, const std::map<Pid, double>& by_thread) {
  double samples = 0;
  for (const auto& [tid, own] : by_thread) samples += own;
  return ratio(samples, seen.evidence.samples);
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
  std::map<Pid, double> samples = samples_in(seen, &runtime::Runtime::channel_functions);
  const std::map<Pid, double> switching = samples_in(seen, &runtime::Runtime::switch_functions);
  if (std::min(share_of_samples(seen, samples), share_of_samples(seen, switching)) < kNotableShare)
    return {};
  for (const auto& [tid, more] : switching) samples[tid] += more;

  Proposal proposal = propose_on(seen, *busiest, 4, Pattern::handoff, Sleeps::none);
  proposal.plain_samples = std::move(samples);
  proposal.at_most = Confidence::medium;
  proposal.facts = facts_of<GoroutineHandoffs>();
  return {proposal};
}

}  // namespace conclevel
