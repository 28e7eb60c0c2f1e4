// A scheduler's worker or an event loop sleeps inside a task, so the other tasks cannot run.
#include "src/analysis/rules/phrases.h"
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

struct WorkerAsleep {
  double share = 0;

  std::vector<std::string> evidence(const Subject& subject) const {
    const WaitGroup& group = *subject.group;
    return {fmt::format("For {} of its time, {} {} inside a task, and can run no other.",
                        human_share(share), group.scheduler->title,
                        blocked_doing(group.role == Role::timer ? Call::sleep : group.key.call))};
  }
  Advice advice(const Subject& subject) const {
    return {std::string(subject.group->scheduler->advice), 1, false};
  }
  void complete(const Subject& subject, Finding& finding) const {
    finding.object = {std::string(subject.group->scheduler->title)};
    finding.blocking_sites = finding.sites;
  }
};

}  // namespace

Proposals propose_blocked_worker(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    // Behind a lock, it is the holder that is to blame.
    if (group.scheduler == nullptr || group.role == Role::lock || group.total.all.asleep == 0)
      continue;
    double alive = 0;
    for (const auto& [tid, use] : group.total.threads) {
      if (use.asleep > 0) alive += seen.evidence.threads.at(tid).alive;
    }
    Proposal& proposal =
        proposals.emplace_back(propose_on(seen, group, 5, Pattern::blocked_worker, Sleeps::all));
    const auto stack = commonest_stack(seen.evidence, group.where);
    proposal.kin = std::to_string(seen.evidence.stacks().entry(*stack).place);
    proposal.busy_share = std::min(1.0, ratio(group.total.all.asleep, alive));
    if (group.total.all.sleeps > 0)
      proposal.hold_seconds = group.total.all.asleep / group.total.all.sleeps;
    proposal.tasks_unseen = true;
    proposal.facts = facts_of<WorkerAsleep>(*proposal.busy_share);
  }
  return proposals;
}

}  // namespace conclevel
