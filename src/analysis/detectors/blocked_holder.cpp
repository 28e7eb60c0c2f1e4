// Threads wait for a lock whose holder is itself asleep, on a timer or on I/O.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

// Where the lock's holders sleep: in the kind of call that was seen, preferring sleeps that share a
// function with the code that releases the lock.
std::vector<Frame> blocking_sites(const Case& c, const WaitGroup& lock, Call call,
                                  const Finding& finding) {
  StackWeights any;
  StackWeights beside_release;
  for (const WaitGroup& group : c.groups) {
    const bool polled = call == Call::read && group.key.call == Call::poll;
    if (&group == &lock || (group.key.call != call && !polled)) continue;
    const bool by_holder = std::ranges::any_of(
        finding.holders, [&](Pid tid) { return group.total.threads.contains(tid); });
    if (!by_holder && !finding.holders.empty()) continue;
    for (const auto& [stack, weight] : group.total.stacks_at(StackRole::sleep)) {
      any[stack] += weight;
      const Stack& frames = c.evidence.stacks[stack];
      const bool shares = std::ranges::any_of(finding.holder_sites, [&](const Frame& site) {
        return std::ranges::count(frames, site.function, &Frame::function) > 0;
      });
      if (shares) beside_release[stack] += weight;
    }
  }
  return sites_of(c.evidence, beside_release.empty() ? any : beside_release);
}

}  // namespace

void detect_blocked_holder(Case& c) {
  for (WaitGroup& group : c.groups) {
    const WaitObject& total = group.total;
    const auto [call, holder_asleep] = total.holder_sleep();
    if (group.claimed || holder_asleep == 0) continue;
    if (group.known != nullptr && group.known->waits_by_timeout) continue;
    // A consumer also waits while its producer sleeps, and so do the threads at a barrier. In a
    // pool of parked threads, or one that runs timers, whoever wakes first rouses the next.
    const bool takes_turns = group.can_be_lock() && !group.per_waiter && call != Call::futex &&
                             group.mutual() && group.woken_per_wake() < limit::kHerdSize;
    if (!group.is_lock() && !takes_turns) continue;
    const double contended = std::min(total.all.asleep, c.evidence.seconds);
    const double share = std::min(1.0, ratio(holder_asleep, contended));
    if (share < limit::kBlockedHolderShare) continue;
    if (call == Call::poll) {
      // Leader and followers: the lock only chooses which idle thread waits for the next request.
      group.claimed = true;
      continue;
    }

    Claim claim = c.describe(group, 5, Pattern::blocked_holder);
    Finding& finding = claim.finding;
    claim.special_advice = {};
    // Each of these waits was measured from end to end, so a few are enough.
    finding.confidence = std::min(confidence_from(total.seen_events, limit::kAmpleEvents / 2),
                                  group.is_lock() ? Confidence::high : Confidence::medium);
    finding.blocking_sites = blocking_sites(c, group, call, finding);
    if (total.all.handed > 0) finding.operations_per_second = c.per_second(total.all.handed);
    finding.evidence.push_back(
        fmt::format("For {} of the time that the lock has waiters, its holder {}.",
                    human_share(share), blocked_doing(call)));
    c.take(group, claim);
    claim.charge_sleeps(group);
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
