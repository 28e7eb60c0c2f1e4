// A futex wake that is made whether or not anyone waits.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

// With fewer waits than this for each wake call, the caller cannot be checking for waiters.
constexpr double kWaitsPerNeedlessWake = 0.05;

struct EmptyWakes {
  std::vector<std::string> evidence(const Subject& subject) const {
    const WaitObject& total = subject.group->total;
    return {fmt::format("{} wake calls a second, and {} of them find nobody waiting.",
                        human_count(subject.seen.per_second(total.all.wakes)),
                        human_share(total.empty_wakes / total.all.wakes))};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {"Record in user space whether anyone waits, and make the wake call only then.", 1};
  }
  void complete(const Subject& subject, Finding& finding) const {
    const StackWeights& callers = subject.group->total.stacks_at(StackRole::call);
    if (callers.empty()) return;
    finding.sites = sites_of(subject.seen.evidence, callers);
    finding.stacks = ranked_stacks(subject.seen.evidence, callers);
  }
};

}  // namespace

Proposals propose_needless_wake(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    const WaitObject& total = group.total;
    const double wakes = total.all.wakes;
    if (wakes == 0 || total.seen_events < limit::kAmpleEvents ||
        total.empty_wakes < limit::kMost * wakes ||
        total.all.sleeps >= limit::kSwitchingOperations * wakes) {
      continue;
    }
    // A contended lock's wakes mostly find nobody too, but each answers a thread that meant to
    // wait.
    const bool asked_for = total.all.waits > kWaitsPerNeedlessWake * wakes;
    if (asked_for && (group.role == Role::lock || group.wakers_also_wait())) continue;
    Proposal& proposal =
        proposals.emplace_back(propose_on(seen, group, 3, Pattern::syscall_per_op, Sleeps::none));
    proposal.operations = wakes;
    proposal.cpu_share_left = seen.prices.atomic / seen.prices.system_call;
    proposal.facts = facts_of<EmptyWakes>();
  }
  return proposals;
}

}  // namespace conclevel
