// Tasks sleep for a fixed time and look again, so they miss the moment at which what they want is
// free.
#include "src/analysis/rules/phrases.h"
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

struct Retries {
  std::vector<std::string> evidence(const Subject& subject) const {
    const WaitGroup& group = *subject.group;
    const double sleeps =
        group.goroutine_seconds() > 0 ? group.tasks->turns : group.total.all.sleeps;
    return {waiters_sentence(subject),
            sleeps == 0
                ? ""
                : fmt::format(
                      "Each sleeps for about {} before it tries again, and no release wakes it.",
                      human_duration(group.seconds() / sleeps))};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {
        "Block on the lock, or wait on a condition variable that the release signals, instead of "
        "sleeping and trying again.",
        2};
  }
};

// If one of them is always at work, and never two, what they want is hardly ever free.
bool is_never_free(const Observed& seen, const WaitGroup& group) {
  double working = 0;
  for (const auto& [tid, use] : group.total.threads) working += seen.busy_share(tid);
  return working >= limit::kSaturated && working <= 1 / limit::kSaturated;
}

}  // namespace

Proposals propose_sleep_polling(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (group.role != Role::poll || is_never_free(seen, group)) continue;
    Proposal& proposal =
        proposals.emplace_back(propose_on(seen, group, 5, Pattern::sleep_polling, Sleeps::all));
    // That what they want is free meanwhile is inferred, not seen.
    if (group.reason != Reason::runtime) proposal.at_most = Confidence::medium;
    proposal.waits_for_work = true;
    proposal.facts = facts_of<Retries>();
  }
  return proposals;
}

}  // namespace conclevel
