// Tasks wait for a lock whose holder is itself asleep, on a timer or on I/O.
#include "src/analysis/rules/phrases.h"
#include "src/analysis/rules/table.h"
#include "src/analysis/waits/lock_use.h"

namespace conclevel {
namespace {

// Each of these waits was measured from end to end, so a few are enough.
constexpr double kAmpleLongWaits = 10;

struct HolderAsleep {
  std::vector<std::string> evidence(const Subject& subject) const {
    const Holders& holders = subject.group->holders;
    return {waiters_sentence(subject),
            fmt::format("For {} of the time that the lock has waiters, its holder {}.",
                        human_share(holders.blocked_share),
                        holders.blocked_at.empty() && subject.group->goroutine_seconds() > 0
                            ? "is not running"
                            : blocked_doing(holders.call))};
  }
  Advice advice(const Subject& subject) const {
    const runtime::KnownWait* known = subject.group->known;
    if (subject.group->is_interpreter_lock()) {
      return {fmt::format("A call blocks without releasing {}. Use one that releases it, or make "
                          "the call in another process.",
                          known->title),
              2, false};
    }
    // A lock with a title is the runtime's own, and its advice is about what users do under it.
    return {
        "Do not sleep or do I/O under the lock: copy what is needed, release it, and then wait.", 2,
        known != nullptr && !known->title.empty()};
  }
};

bool holder_is_blocked(const WaitGroup& group) {
  const Holders& holders = group.holders;
  if (holders.blocked_share < limit::kBlockedHolderShare) return false;
  // Its users sleep between their turns by design, so only a look at the owner can tell.
  if (group.is_interpreter_lock()) {
    return group.tasks && group.tasks->lock != nullptr &&
           group.tasks->lock->owner_blocked > limit::kMost * group.tasks->lock->looks;
  }
  return true;
}

}  // namespace

Proposals propose_blocked_holder(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (group.role != Role::lock || group.reason == Reason::rapid_turns ||
        !holder_is_blocked(group))
      continue;
    Proposal& proposal =
        proposals.emplace_back(propose_on_lock(seen, group, 5, Pattern::blocked_holder));
    proposal.ample = kAmpleLongWaits;
    proposal.tasks_unseen = group.scheduler != nullptr;
    // If the holder is a scheduler's worker, its sleep is part of this finding and not one of its
    // own.
    for (const WaitGroup& other : seen.groups) {
      const auto stack =
          other.scheduler != nullptr ? commonest_stack(seen.evidence, other.where) : std::nullopt;
      if (stack && group.holders.blocked_at.contains(*stack))
        proposal.takes.push_back({seen.index_of(other)});
    }
    if (group.reason == Reason::turns) proposal.at_most = Confidence::medium;
    proposal.busy_share = estimate_busy_share(seen, group);
    if (const double turns = count_blocking_turns(group); turns > 0) {
      proposal.operations = turns;
      proposal.hold_seconds = *proposal.busy_share * seen.evidence.seconds / turns;
    }
    proposal.facts = facts_of<HolderAsleep>();
  }
  return proposals;
}

}  // namespace conclevel
