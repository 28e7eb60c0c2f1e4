// Tasks sleep for a lock whose holder computes. The cost is the section, not the hand-over.
#include "src/analysis/rules/phrases.h"
#include "src/analysis/rules/table.h"
#include "src/analysis/waits/lock_use.h"

namespace conclevel {
namespace {

// The work between two hand-overs outweighs them.
constexpr double kSwitchesInLongSection = 2.5;
// With more of its users' CPU time in atomics and futex calls, the operations are many and short.
constexpr double kMostSynchronising = 0.25;
constexpr double kMostOnOwnMemory = 0.05;

struct LongSection {
  std::vector<std::string> evidence(const Subject& subject) const {
    return {waiters_sentence(subject),
            "Its holder computes meanwhile, and little time goes to handing it over."};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {
        "Move the work out of the section: compute on a copy, and take the lock only to read or "
        "publish. Or split the lock by key.",
        1};
  }
};

bool is_long(const Observed& seen, const WaitGroup& group) {
  const bool forced = group.is_interpreter_lock();
  if (group.role != Role::lock || group.key.call == Call::kernel_lock || group.scattered ||
      forced || !group.holders.working)
    return false;
  if (group.seconds() == 0 || seen.evidence.samples == 0) return false;
  // A long section is slept through. More time on the lock's own memory is that of a short one.
  if (group.cells.samples() * seen.sample_seconds > group.seconds()) return false;
  double samples = 0;
  double running = 0;
  for (const auto& [tid, thread] : seen.evidence.threads) {
    if (group.goroutine_seconds() == 0 && !group.total.threads.contains(tid)) continue;
    samples += thread.samples;
    running += thread.running;
  }
  const double switches = group.can_be_lock() ? kSwitchesInLongSection : limit::kSwitchesInLongTurn;
  const double held = std::min(running, seen.evidence.seconds);
  return synchronising_share(seen, group) <= kMostSynchronising &&
         group.cells.samples() <= kMostOnOwnMemory * samples &&
         held >= group.handovers() * switches * seen.prices.context_switch;
}

// On crowded CPUs any lock's holder is preempted now and then. While more threads queue for a CPU
// than for the lock, its waiters would only have joined that queue.
bool waits_for_cpus(const Observed& seen, const WaitGroup& group) {
  double queued = 0;
  for (const auto& [tid, use] : group.total.threads) queued += seen.evidence.threads.at(tid).queued;
  return queued > group.seconds() && seen.per_second(queued) >= 1;
}

}  // namespace

Proposals propose_long_section(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (!is_long(seen, group)) continue;
    if (waits_for_cpus(seen, group)) {
      const size_t index = seen.index_of(group);
      proposals.push_back({.use = Use::queued,
                           .group = index,
                           .takes = {{index, group.can_be_lock() ? Sleeps::all : Sleeps::handed}}});
      continue;
    }
    Proposal& proposal =
        proposals.emplace_back(propose_on_lock(seen, group, 4, Pattern::long_section));
    // A few waits may as well be for a holder that was preempted, unless it is seen at work inside.
    const bool witnessed =
        group.holders.at_later_lines > 0 || seen.per_second(group.seconds()) >= limit::kMost;
    if (group.reason == Reason::turns || !witnessed) proposal.at_most = Confidence::medium;
    proposal.busy_share = estimate_busy_share(seen, group);
    // A stray sample on the lock's atomics would stand for thousands of operations.
    const double operations =
        group.cells.samples(Access::atomic) >= limit::kAmpleEvents
            ? estimate_operations(seen, group, seen.prices.contended_operation())
            : group.handovers();
    if (operations > 0) {
      proposal.operations = operations;
      proposal.hold_seconds = *proposal.busy_share * seen.evidence.seconds / operations;
    }
    proposal.facts = facts_of<LongSection>();
    // Spread over many locks, short sections can each look too minor to be hot.
    if (proposal.hold_seconds && *proposal.hold_seconds < seen.prices.context_switch)
      proposals.pop_back();
  }
  return proposals;
}

}  // namespace conclevel
