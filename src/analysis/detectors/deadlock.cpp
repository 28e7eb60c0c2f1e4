// Threads that each wait, without a timeout, for a lock that the next one holds.
#include <utility>

#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

// The thread that holds what this one waits for; 0 if that is not known for sure.
Pid awaited_by(const Evidence& evidence, Pid tid) {
  const auto thread = evidence.threads.find(tid);
  if (thread == evidence.threads.end() || !thread->second.wait) return 0;
  const OpenWait& wait = *thread->second.wait;
  return !wait.timed && wait.age >= limit::kDeadlockAge ? wait.owner : 0;
}

void claim_cycle(Case& c, std::span<const Pid> cycle) {
  Claim claim;
  for (const Pid tid : cycle) {
    const ThreadEvidence& thread = c.evidence.threads.at(tid);
    WaitGroup* group = group_of_wait(c, thread);
    if (group == nullptr) return;
    if (tid == cycle.front()) {
      claim = c.describe(*group, 5, Pattern::deadlock);
      claim.finding.sites.clear();
      claim.special_advice = {};
    }
    const std::vector<Frame> sites = wait_sites(c.evidence, thread);
    claim.finding.cycle.push_back(
        {tid, thread.name, name_memory(c.evidence, group->key.pid, thread.wait->object, sites),
         thread.wait->owner, sites.empty() ? Frame{} : sites.front()});
    std::ranges::copy(sites, std::back_inserter(claim.finding.sites));
    if (!std::exchange(group->claimed, true)) claim.charge_sleeps(*group);
  }
  claim.finding.holders.assign(cycle.begin(), cycle.end());
  claim.finding.confidence = Confidence::high;
  claim.finding.evidence.push_back(
      cycle.size() == 1
          ? "A thread waits for a lock that it holds itself."
          : fmt::format("Each of {} threads waits for a lock that the next one holds.",
                        cycle.size()));
  c.add(std::move(claim));
}

}  // namespace

void detect_deadlock(Case& c) {
  std::set<Pid> visited;
  for (const auto& [first, thread] : c.evidence.threads) {
    if (!thread.wait || thread.wait->owner == 0) continue;
    std::vector<Pid> chain;
    Pid tid = first;
    for (; tid != 0 && visited.insert(tid).second; tid = awaited_by(c.evidence, tid)) {
      chain.push_back(tid);
    }
    const auto start = std::ranges::find(chain, tid);
    if (start != chain.end()) claim_cycle(c, std::span<const Pid>(start, chain.end()));
  }
}

}  // namespace conclevel
