// One event wakes many threads, which find next to nothing to do and sleep again. If the woken
// threads are also the wakers, it is a lock being handed on, and a convoy.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

struct Herd {
  std::vector<std::string> evidence(const Subject& subject) const {
    return {fmt::format("Each wake-up wakes {:.1f} threads, which run for {} and sleep again.",
                        subject.group->woken_per_wake(),
                        human_duration(subject.group->run_between_sleeps))};
  }
  Advice advice(const Subject& subject) const {
    if (subject.group->key.call == Call::futex) {
      return {"Wake one thread for each item (notify_one), or give each worker its own queue.", 2};
    }
    return {
        "Wake one thread for each event: add the descriptor with EPOLLEXCLUSIVE, let the threads "
        "share one epoll set, or give each its own listening socket (SO_REUSEPORT).",
        2};
  }
};

bool is_herd(const Observed& seen, const WaitGroup& group) {
  if (group.role == Role::lock || !group.broadcasts()) return false;
  if (group.key.call == Call::futex) return group.switches_rapidly && !group.wakers_also_wait();
  // An event on a descriptor may come from anywhere.
  return group.key.call == Call::poll &&
         seen.per_second(group.total.all.sleeps) >= seen.prices.frequent_sleeps() &&
         group.run_between_sleeps <= seen.prices.brief_run();
}

}  // namespace

Proposals propose_herd(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (!is_herd(seen, group)) continue;
    // Their sleeps are waits for work, and cost nothing.
    Proposal& proposal =
        proposals.emplace_back(propose_on(seen, group, 4, Pattern::thundering_herd, Sleeps::none));
    add_companions(seen, group, proposal);
    proposal.operations = group.total.all.sleeps / group.woken_per_wake();
    proposal.cpu_share_left = 1 / group.woken_per_wake();
    proposal.facts = facts_of<Herd>();
  }
  return proposals;
}

}  // namespace conclevel
