// Threads wait for each other inside the kernel, as for mmap_lock when they map and unmap memory.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {

void detect_kernel_lock(Case& c) {
  for (WaitGroup& group : c.groups) {
    if (group.claimed || group.key.call != Call::kernel_lock) continue;
    group.claimed = true;
    const double waits = group.total.all.waits;
    const double slept = 1 - ratio(group.total.refused, waits);
    const bool switching = slept >= limit::kSwitchingOperations;
    Claim claim = c.describe(group, switching ? 4 : 3,
                             switching ? Pattern::lock_convoy : Pattern::contended_lock);
    // Only the contended acquisitions are seen, so the share that sleeps may be overstated.
    claim.finding.confidence = std::min(claim.finding.confidence, Confidence::medium);
    for (const auto& [tid, use] : group.total.threads)
      claim.charges[tid].in_kernel_lock = use.asleep;
    claim.finding.evidence.push_back(
        fmt::format("{} waits a second for this kernel lock; {} of them sleep.",
                    human_count(c.per_second(waits)), human_share(slept)));
    claim.special_advice =
        group.key.object == kMmapLock
            ? "Each mmap, munmap and mprotect locks the whole address space. Reuse mappings, or "
              "raise the allocator's thresholds for giving memory back (M_MMAP_THRESHOLD, "
              "M_TRIM_THRESHOLD)."
            : "The threads share a kernel object, such as a file, a directory or a socket. Give "
              "each its own, or make fewer and larger calls on it.";
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
