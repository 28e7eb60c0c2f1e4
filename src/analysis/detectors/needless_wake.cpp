// A futex wake that is made whether or not anyone waits.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {

void detect_needless_wake(Case& c) {
  for (WaitGroup& group : c.groups) {
    const WaitObject& total = group.total;
    const double wakes = total.all.wakes;
    if (group.claimed || wakes == 0 || total.seen_events < limit::kAmpleEvents) continue;
    if (total.empty_wakes < wakes / 2 || total.all.sleeps >= limit::kSwitchingOperations * wakes)
      continue;
    // A contended lock's wakes mostly find nobody too, but each answers a thread that meant to
    // wait.
    const bool asked_for = total.all.waits > limit::kWaitsPerNeedlessWake * wakes;
    if (asked_for && (group.is_lock() || group.mutual())) continue;

    Claim claim = c.describe(group, 3, Pattern::syscall_per_op);
    Finding& finding = claim.finding;
    const StackWeights& callers = total.stacks_at(StackRole::call);
    if (!callers.empty()) {
      finding.sites = sites_of(c.evidence, callers);
      finding.stacks = ranked_stacks(c.evidence, callers);
    }
    finding.operations_per_second = c.per_second(wakes);
    finding.evidence.push_back(
        fmt::format("{} wake calls a second, and {} of them find nobody waiting.",
                    human_count(c.per_second(wakes)), human_share(total.empty_wakes / wakes)));
    c.take(group, claim);
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
