// A long wait for a lock that nobody has released since, with no cycle to prove.
#include "src/analysis/rules/phrases.h"
#include "src/analysis/rules/table.h"
#include "src/analysis/waits/open_waits.h"

namespace conclevel {
namespace {

struct Stuck {
  double age = 0;
  Pid owner = 0;
  const ThreadEvidence* holder = nullptr;

  std::vector<std::string> evidence(const Subject& subject) const {
    const std::string waited = fmt::format(
        "A {} has waited for at least {}, and nobody released the lock in that time.",
        subject.group->goroutine_seconds() > 0 ? "goroutine" : "thread", human_duration(age));
    if (holder == nullptr) return {waited, "The lock does not name a living thread as its holder."};
    return {waited, fmt::format("Its holder, thread {}, {}.", owner,
                                holder->wait ? blocked_doing(holder->wait->call)
                                : holder->state == ThreadState::stopped ? "is stopped"
                                                                        : "is running")};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {
        "Find out why the holder does not release it: a path without an unlock, a long wait under "
        "the lock, two locks taken in opposite orders, or a thread that ended, or that a fork left "
        "behind, holding it. A longer trace shows whether the wait ever ends.",
        {},
        false};
  }
  void complete(const Subject& subject, Finding& finding) const {
    const WaitGroup& group = *subject.group;
    if (holder != nullptr) finding.holders = {owner};
    finding.blocking_sites = holder != nullptr && !group.tasks
                                 ? wait_sites(subject.seen, *holder)
                                 : sites_of(subject.seen.evidence, group.holders.blocked_at);
  }
};

const ThreadEvidence* living(const Evidence& evidence, Pid tid) {
  const auto thread = evidence.threads.find(tid);
  if (tid == 0 || thread == evidence.threads.end()) return nullptr;
  const bool gone = thread->second.state == ThreadState::exited && !thread->second.wait;
  return gone ? nullptr : &thread->second;
}

std::optional<Stuck> stuck_goroutine(const Observed& seen, const WaitGroup& group) {
  const TaskLock* lock = group.tasks->lock;
  if (lock == nullptr || lock->oldest.timed) return std::nullopt;
  const bool still_there = lock->last_look == seen.evidence.processes.at(group.key.pid).looks;
  const double age = std::min(lock->oldest.age, seen.evidence.seconds - lock->unmoved_since);
  return still_there && age >= least_stuck_age(seen, group) ? std::optional(Stuck{age})
                                                            : std::nullopt;
}

std::optional<Stuck> stuck_thread(const Observed& seen, const WaitGroup& group) {
  for (const auto& [tid, use] : group.total.threads) {
    const ThreadEvidence& thread = seen.evidence.threads.at(tid);
    const double age =
        std::max(thread.wait ? thread.wait->age : 0, thread.task_wait ? thread.task_wait->age : 0);
    if (age < least_stuck_age(seen, group) || thread.wait_may_have_ended) continue;
    const auto wait = unended_wait(seen, thread);
    if (!wait || wait->group != &group || wait->timed || wait->age < least_stuck_age(seen, group))
      continue;
    if (group.total.last_handed_over > std::max(0.0, seen.evidence.seconds - wait->age)) continue;
    return Stuck{wait->age, wait->owner, living(seen.evidence, wait->owner)};
  }
  return std::nullopt;
}

}  // namespace

Proposals propose_stuck_lock(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (group.role != Role::lock || group.key.call != Call::futex) continue;
    // Threads that take turns on a condition variable may simply have run out of work.
    if (group.reason == Reason::turns || group.reason == Reason::rapid_turns) continue;
    const auto stuck =
        group.goroutine_seconds() > 0 ? stuck_goroutine(seen, group) : stuck_thread(seen, group);
    if (!stuck) continue;
    Proposal& proposal =
        proposals.emplace_back(propose_on(seen, group, 5, Pattern::stuck_lock, Sleeps::all));
    proposal.observations = proposal.ample;
    if (stuck->holder == nullptr) proposal.at_most = Confidence::medium;
    proposal.facts = facts_of<Stuck>(*stuck);
  }
  return proposals;
}

}  // namespace conclevel
