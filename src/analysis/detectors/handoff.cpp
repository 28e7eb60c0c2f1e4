// Threads wake each other, through a futex, pipe, socket, eventfd or semaphore, for so little work
// that the waking is the cost.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

// The other end of a channel is another descriptor. Its writes are charged as far as they are the
// wakers', and not out of all proportion to the reads that they answer.
void charge_writers(Case& c, const WaitGroup& channel, Claim& claim) {
  for (WaitGroup& group : c.groups) {
    if (group.claimed || group.key.call != Call::write || group.total.all.asleep > 0) continue;
    const bool by_wakers = std::ranges::all_of(group.total.threads, [&](const auto& entry) {
      return std::ranges::count(claim.finding.holders, entry.first) > 0;
    });
    if (by_wakers && group.total.all.samples <= 4 * channel.total.all.samples) c.take(group, claim);
  }
}

}  // namespace

void detect_handoff(Case& c) {
  for (WaitGroup& group : c.groups) {
    if (group.claimed || !group.brisk(c.evidence)) continue;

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
      charge_writers(c, group, claim);
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
