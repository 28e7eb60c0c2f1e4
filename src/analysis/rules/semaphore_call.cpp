// A System V semaphore has no fast path: each operation is a system call, contended or not.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

struct SemaphoreCalls {
  double calls = 0;

  std::vector<std::string> evidence(const Subject& subject) const {
    return {fmt::format("{} of CPU time goes to semop calls, and {} of them sleep.",
                        human_share(subject.cpu_share),
                        human_share(ratio(subject.group->total.all.sleeps, calls)))};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {
        "Use a process-shared pthread mutex or a POSIX semaphore, which enter the kernel only to "
        "wait. A robust mutex replaces SEM_UNDO.",
        1};
  }
};

}  // namespace

Proposals propose_semaphore_call(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (group.key.call != Call::semaphore) continue;
    const WaitUse& all = group.total.all;
    // Recordings of version 1 do not count these calls, but their samples show the time.
    const double calls =
        all.waits > 0
            ? all.waits
            : (all.samples * seen.sample_seconds - all.sleeps * seen.prices.context_switch) /
                  seen.prices.system_call;
    // An operation is a call to acquire and a call to release.
    if (calls <= 0 || all.sleeps >= limit::kSwitchingOperations * calls / 2) continue;
    Proposal& proposal =
        proposals.emplace_back(propose_on(seen, group, 3, Pattern::syscall_per_op,
                                          group.role == Role::lock ? Sleeps::all : Sleeps::none));
    proposal.observations = std::max(proposal.observations, all.samples);
    proposal.operations = calls;
    proposal.cpu_share_left = seen.prices.atomic / seen.prices.system_call;
    proposal.facts = facts_of<SemaphoreCalls>(calls);
  }
  return proposals;
}

}  // namespace conclevel
