// Tasks queue for one of a few connections, permits or workers.
#include "src/analysis/rules/phrases.h"
#include "src/analysis/rules/table.h"
#include "src/analysis/waits/lock_use.h"

namespace conclevel {
namespace {

struct Exhausted {
  bool blocked = false;
  double holders = 0;

  std::vector<std::string> evidence(const Subject& subject) const {
    return {waiters_sentence(subject),
            holders == 0
                ? ""
                : fmt::format("About {:.0f} can be in use at a time, and each user {} meanwhile.",
                              std::max(1.0, holders),
                              blocked ? blocked_doing(subject.group->holders.call) : "computes")};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {blocked ? "Make the pool larger, if what is behind it can bear more load, or give each "
                      "item back sooner."
                    : "Make the pool larger if there are CPUs to spare, or do less work while "
                      "holding an item.",
            1};
  }
};

}  // namespace

Proposals propose_exhausted_pool(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (group.role != Role::pool) continue;
    const Holders& holders = group.holders;
    const bool blocked = holders.blocked_share >= limit::kBlockedHolderShare || !holders.working;
    Proposal& proposal = proposals.emplace_back(
        propose_on_lock(seen, group, blocked ? 5 : 4, Pattern::exhausted_pool));
    if (group.reason != Reason::runtime && !blocked) proposal.at_most = Confidence::medium;
    const double size = group.tasks && group.goroutine_seconds() > 0 && group.tasks->capacity > 0
                            ? group.tasks->capacity
                            : std::max(holders.blocked, holders.at_later_lines);
    proposal.busy_share = estimate_busy_share(seen, group);
    if (const double turns = count_blocking_turns(group); turns > 0) {
      proposal.operations = turns;
      if (size > 0) proposal.hold_seconds = size * seen.evidence.seconds / turns;
    }
    proposal.facts = facts_of<Exhausted>(blocked, size);
  }
  return proposals;
}

}  // namespace conclevel
