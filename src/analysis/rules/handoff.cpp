// Threads wake each other, through a futex, pipe, socket, eventfd or semaphore, for so little work
// that the waking is the cost.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

struct Handoffs {
  std::vector<std::string> evidence(const Subject& subject) const {
    return {
        fmt::format("A thread is woken {} times a second, and runs for {} before it sleeps again.",
                    human_count(subject.seen.per_second(subject.group->total.all.handed)),
                    human_duration(subject.group->run_between_sleeps))};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {
        "Pass work in batches, make the items larger, or let the producing thread do small ones "
        "itself.",
        1};
  }
};

// The wakers' side of a channel is a signal or a write to another descriptor, and we cannot tell
// which of their writes. Waking costs about what being woken does, which bounds what is charged.
void add_wakers_calls(const Observed& seen, const WaitGroup& channel, Proposal& proposal) {
  for (const Call call : {Call::signal, Call::write}) {
    std::vector<Take> takes;
    double total = 0;
    for (const WaitGroup& group : seen.groups) {
      if (group.key.call != call) continue;
      Take take{seen.index_of(group)};
      for (const auto& [tid, use] : group.total.threads) {
        if (!std::ranges::binary_search(channel.holders.threads, tid)) continue;
        take.part[tid] = 1;
        total += use.samples;
      }
      if (!take.part.empty()) takes.push_back(std::move(take));
    }
    if (total == 0) continue;
    for (Take& take : takes) {
      for (auto& [tid, share] : take.part) share = std::min(1.0, channel.total.all.samples / total);
      proposal.takes.push_back(std::move(take));
    }
    return;
  }
}

bool hands_work_on(const WaitGroup& group) {
  if (!group.switches_rapidly || (group.role != Role::work && group.role != Role::queue))
    return false;
  // A scheduler's workers wake each other as its load comes and goes, not for each item.
  if (group.reason == Reason::scheduler || group.reason == Reason::leader) return false;
  if (group.known != nullptr && (group.known->between_workers || group.wakers_also_wait()))
    return false;
  // If few of the wake calls end a sleep, the calls are the cost and not the switches.
  return group.total.all.sleeps >= limit::kSwitchingOperations * group.total.all.wakes;
}

}  // namespace

Proposals propose_handoff(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (!hands_work_on(group)) continue;
    // The sleeps themselves are waits for work, and cost nothing.
    Proposal& proposal =
        proposals.emplace_back(propose_on(seen, group, 4, Pattern::handoff, Sleeps::none));
    add_companions(seen, group, proposal);
    if (group.key.call == Call::read || group.key.call == Call::poll)
      add_wakers_calls(seen, group, proposal);
    proposal.operations = group.total.all.handed;
    proposal.facts = facts_of<Handoffs>();
  }
  return proposals;
}

}  // namespace conclevel
