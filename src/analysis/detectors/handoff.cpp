// Threads wake each other, through a futex, pipe, socket, eventfd or semaphore, for so little work
// that the waking is the cost.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

// The wakers' side of a channel is a signal or a write to another descriptor, and we cannot tell
// which of their writes. Waking costs about what being woken does, which bounds what is charged.
void charge_wakers(Case& c, const WaitGroup& channel, Claim& claim) {
  for (const Call call : {Call::signal, Call::write}) {
    std::vector<std::pair<Pid, WaitUse*>> uses;
    double total = 0;
    for (WaitGroup& group : c.groups) {
      if (group.key.call != call || group.claimed) continue;
      for (auto& [tid, use] : group.total.threads) {
        if (!std::ranges::binary_search(claim.finding.holders, tid)) continue;
        uses.emplace_back(tid, &use);
        total += use.samples;
      }
    }
    if (total == 0) continue;
    const double share = std::min(1.0, channel.total.all.samples / total);
    for (const auto& [tid, use] : uses) {
      claim.charges[tid].kernel_samples += share * use->samples;
      use->samples *= 1 - share;
    }
    return;
  }
}

}  // namespace

void detect_handoff(Case& c) {
  for (WaitGroup& group : c.groups) {
    if (group.claimed || group.is_lock() || !group.brisk(c.evidence)) continue;
    // If few of the wake calls end a sleep, the calls are the cost and not the switches.
    if (group.total.all.sleeps < limit::kSwitchingOperations * group.total.all.wakes) continue;

    Claim claim = c.describe(group, 4, Pattern::handoff);
    const double rate = c.per_second(group.total.all.handed);
    claim.finding.operations_per_second = rate;
    claim.finding.evidence.push_back(
        fmt::format("A thread is woken {} times a second, and runs for {} before it sleeps again.",
                    human_count(rate), human_duration(group.run_between_sleeps(c.evidence))));
    // The sleeps themselves are waits for work, and cost nothing.
    c.take(group, claim);
    c.take_companions(group, claim);
    if (group.key.call == Call::read || group.key.call == Call::poll)
      charge_wakers(c, group, claim);
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
