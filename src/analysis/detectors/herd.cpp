// One thread wakes many, which find next to nothing to do and sleep again. If the woken threads are
// also the wakers, it is a lock being handed on, and a convoy.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {

void detect_herd(Case& c) {
  for (WaitGroup& group : c.groups) {
    if (group.claimed || group.is_lock() || group.woken_per_wake() < limit::kHerdSize) continue;
    if (!group.brisk(c.evidence) || group.mutual()) continue;

    Claim claim = c.describe(group, 4, Pattern::thundering_herd);
    const double woken = group.woken_per_wake();
    claim.finding.operations_per_second = c.per_second(group.total.all.handed / woken);
    claim.finding.evidence.push_back(
        fmt::format("Each wake-up call wakes {:.1f} threads, which run for {} and sleep again.",
                    woken, human_duration(group.run_between_sleeps(c.evidence))));
    // Their sleeps are waits for work, and cost nothing.
    c.take(group, claim);
    c.take_companions(group, claim);
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
