// Threads that each wait, without a timeout, for a lock that the next one holds.
#include "src/analysis/rules/table.h"
#include "src/analysis/waits/open_waits.h"

namespace conclevel {
namespace {

// Both ends of a cycle must have been asleep this long, so that their owners were read at rest.
constexpr double kDeadlockAge = 0.05;

struct Cycle {
  std::vector<std::pair<Pid, Unended>> waits;

  std::vector<std::string> evidence(const Subject& /*subject*/) const {
    if (waits.size() == 1) return {"A thread waits for a lock that it holds itself."};
    return {
        fmt::format("Each of {} threads waits for a lock that the next one holds.", waits.size())};
  }
  Advice advice(const Subject& subject) const {
    if (waits.size() == 1) {
      return {"Release the lock before taking it again, or pass down that it is held.", {}, false};
    }
    return {subject.group->tasks
                ? "Take these locks in one order everywhere."
                : "Take these locks in one order everywhere, or both at once (std::scoped_lock).",
            {},
            false};
  }
  void complete(const Subject& subject, Finding& finding) const {
    const Evidence& evidence = subject.seen.evidence;
    finding.sites.clear();
    finding.holders.clear();
    finding.holder_sites.clear();
    finding.holder_stacks.clear();
    StackWeights stacks;
    for (const auto& [tid, wait] : waits) {
      const ThreadEvidence& thread = evidence.threads.at(tid);
      const std::vector<Frame> sites = wait_sites(subject.seen, thread);
      finding.cycle.push_back({tid, thread.name,
                               name_memory(evidence, wait.on.pid, wait.on.object, sites),
                               wait.owner, sites.empty() ? Frame{} : sites.front()});
      std::ranges::copy(sites, std::back_inserter(finding.sites));
      finding.holders.push_back(tid);
      if (wait.stack) ++stacks[*wait.stack];
    }
    if (!stacks.empty()) finding.stacks = ranked_stacks(evidence, stacks);
  }
};

// Empty unless it is known for sure who holds what the thread waits for.
std::optional<Unended> wait_for_owner(const Observed& seen, Pid tid) {
  const auto found = seen.evidence.threads.find(tid);
  if (found == seen.evidence.threads.end()) return std::nullopt;
  const ThreadEvidence& thread = found->second;
  if (!thread.task_wait && (!thread.wait || thread.wait->owner == 0)) return std::nullopt;
  const auto wait = unended_wait(seen, thread);
  const bool sure = wait && wait->owner != 0 && !wait->timed && wait->age >= kDeadlockAge;
  return sure ? wait : std::nullopt;
}

Proposal propose_cycle(const Observed& seen, Cycle cycle) {
  Proposal proposal =
      propose_on(seen, *cycle.waits.front().second.group, 5, Pattern::deadlock, Sleeps::all);
  for (const auto& [tid, wait] : cycle.waits) {
    proposal.takes.push_back({seen.index_of(*wait.group), Sleeps::all});
  }
  proposal.observations = proposal.ample;  // a cycle is a proof
  proposal.facts = facts_of<Cycle>(std::move(cycle.waits));
  return proposal;
}

}  // namespace

Proposals propose_deadlock(const Observed& seen) {
  Proposals proposals;
  std::set<Pid> visited;
  for (const auto& [first, thread] : seen.evidence.threads) {
    Cycle chain;
    Pid tid = first;
    while (visited.insert(tid).second) {
      const auto wait = wait_for_owner(seen, tid);
      if (!wait) break;
      chain.waits.emplace_back(tid, *wait);
      tid = wait->owner;
    }
    chain.waits.erase(chain.waits.begin(),
                      std::ranges::find(chain.waits, tid, &std::pair<Pid, Unended>::first));
    if (!chain.waits.empty()) proposals.push_back(propose_cycle(seen, std::move(chain)));
  }
  return proposals;
}

}  // namespace conclevel
