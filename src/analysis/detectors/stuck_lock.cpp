// A long wait for a lock that nobody has released since, with no cycle to prove.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

const ThreadEvidence* stuck_waiter(const Case& c, const WaitGroup& group) {
  const double age = std::min(limit::kStuckAge, limit::kStuckShare * c.evidence.seconds);
  for (const auto& [tid, use] : group.total.threads) {
    const ThreadEvidence& thread = c.evidence.threads.at(tid);
    if (!thread.wait || thread.wait->timed || thread.wait->age < age) continue;
    if (group.total.last_handed_over > std::max(0.0, c.evidence.seconds - thread.wait->age))
      continue;
    const ObjectKey key = key_of(thread.pid, thread.wait->call, thread.wait->object);
    if (std::ranges::count(group.members, key) == 0) continue;
    if (group.is_lock() || thread.wait->owner != 0) return &thread;
  }
  return nullptr;
}

void describe_holder(const Case& c, Pid tid, Finding& finding) {
  const auto holder = c.evidence.threads.find(tid);
  if (tid == 0 || holder == c.evidence.threads.end() ||
      (holder->second.state == ThreadState::exited && !holder->second.wait)) {
    finding.confidence = Confidence::medium;
    finding.evidence.emplace_back("The lock does not name a living thread as its holder.");
    return;
  }
  const ThreadEvidence& thread = holder->second;
  finding.confidence = Confidence::high;
  finding.holders = {tid};
  finding.blocking_sites = wait_sites(c.evidence, thread);
  finding.evidence.push_back(fmt::format("Its holder, thread {}, {}.", tid,
                                         thread.wait ? blocked_doing(thread.wait->call)
                                         : thread.state == ThreadState::stopped ? "is stopped"
                                                                                : "is running"));
}

}  // namespace

void detect_stuck_lock(Case& c) {
  if (c.evidence.seconds < limit::kShortestStuckTrace) return;
  for (WaitGroup& group : c.groups) {
    if (group.claimed || group.key.call != Call::futex) continue;
    if (group.total.holder_sleep().first == Call::poll) continue;  // the leader of an idle pool
    const ThreadEvidence* waiter = stuck_waiter(c, group);
    if (waiter == nullptr) continue;
    Claim claim = c.describe(group, 5, Pattern::stuck_lock);
    claim.special_advice = {};
    claim.finding.evidence.push_back(fmt::format(
        "A thread has waited for at least {}, and nobody released the lock in that time.",
        human_duration(waiter->wait->age)));
    describe_holder(c, waiter->wait->owner, claim.finding);
    c.take(group, claim);
    claim.charge_sleeps(group);
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
