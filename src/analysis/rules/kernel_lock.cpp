// Threads wait for each other inside the kernel, as for mmap_lock when they map and unmap memory.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

struct KernelWaits {
  double waits = 0;
  double sleeps = 0;

  std::vector<std::string> evidence(const Subject& subject) const {
    return {fmt::format("{} waits a second for this kernel lock; {} of them sleep.",
                        human_count(subject.seen.per_second(waits)),
                        human_share(ratio(sleeps, waits)))};
  }
  Advice advice(const Subject& subject) const {
    return {subject.group->key.object == kMmapLock
                ? "Each mmap, munmap and mprotect locks the whole address space. Reuse mappings, "
                  "or raise the allocator's thresholds for giving memory back (M_MMAP_THRESHOLD, "
                  "M_TRIM_THRESHOLD), at the price of more resident memory."
                : "The threads share a kernel object, such as a file, a directory or a socket. "
                  "Give each its own, or make fewer and larger calls on it.",
            1, false};
  }
};

}  // namespace

Proposals propose_kernel_lock(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (group.key.call != Call::kernel_lock) continue;
    const double waits = group.total.all.waits;
    const double sleeps = waits - group.total.refused;
    // The hooks see only the contended acquisitions. Those of mmap_lock are at least the memory
    // calls.
    const auto calls = seen.evidence.objects.find({group.key.pid, Call::memory, 0});
    const bool counted = group.key.object == kMmapLock && calls != seen.evidence.objects.end();
    const double operations = std::max(waits, counted ? calls->second.all.waits : 0);
    const bool switching = sleeps >= limit::kSwitchingOperations * operations;
    Proposal& proposal = proposals.emplace_back(
        propose_on(seen, group, switching ? 4 : 2,
                   switching ? Pattern::lock_convoy : Pattern::contended_lock, Sleeps::all));
    proposal.at_most = Confidence::medium;
    if (counted) proposal.operations = operations;
    proposal.facts = facts_of<KernelWaits>(waits, sleeps);
  }
  return proposals;
}

}  // namespace conclevel
