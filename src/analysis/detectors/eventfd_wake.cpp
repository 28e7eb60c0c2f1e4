// Writes to an eventfd that are not hand-offs. An eventfd carries no data, so a write to one is
// always a wake-up call, and these found their reader awake.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {

void detect_eventfd_wake(Case& c) {
  for (WaitGroup& group : c.groups) {
    if (group.claimed || group.key.call != Call::write) continue;
    const auto named = c.evidence.names.find(group.key);
    if (named == c.evidence.names.end() || named->second.region != "eventfd") continue;

    Claim claim = c.describe(group, 3, Pattern::syscall_per_op);
    c.take(group, claim);
    double samples = 0;
    for (const auto& [tid, charge] : claim.charges) samples += charge.kernel_samples;
    // The reader may be another program, whose sleeps we do not see.
    claim.finding.confidence =
        std::min(confidence_from(samples, limit::kAmpleSamples), Confidence::medium);
    claim.finding.evidence.push_back(
        fmt::format("{} of CPU time goes to writing to it, and few of the writes end a sleep.",
                    human_share(ratio(samples, c.evidence.samples))));
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
