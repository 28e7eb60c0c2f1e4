// Threads wait for each other inside the kernel, as for mmap_lock when they map and unmap memory.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {

void detect_kernel_lock(Case& c) {
  for (WaitGroup& group : c.groups) {
    if (group.claimed || group.key.call != Call::kernel_lock) continue;
    group.claimed = true;
    const double waits = group.total.all.waits;
    const double sleeps = waits - group.total.refused;
    // The hooks see only the contended acquisitions. Those of mmap_lock are at least the memory
    // calls.
    const auto calls = c.evidence.objects.find({group.key.pid, Call::memory, 0});
    const bool counted = group.key.object == kMmapLock && calls != c.evidence.objects.end();
    const double operations = std::max(waits, counted ? calls->second.all.waits : 0);
    const bool switching = sleeps >= limit::kSwitchingOperations * operations;
    Claim claim = c.describe(group, switching ? 4 : 2,
                             switching ? Pattern::lock_convoy : Pattern::contended_lock);
    claim.finding.confidence = std::min(claim.finding.confidence, Confidence::medium);
    if (counted) claim.finding.operations_per_second = c.per_second(operations);
    for (const auto& [tid, use] : group.total.threads)
      claim.charges[tid].in_kernel_lock = use.asleep;
    claim.finding.evidence.push_back(
        fmt::format("{} waits a second for this kernel lock; {} of them sleep.",
                    human_count(c.per_second(waits)), human_share(ratio(sleeps, waits))));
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
