// Writes to an eventfd that are not hand-offs. An eventfd carries no data, so a write to one is
// always a wake-up call, and these found their reader awake.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

struct EventWrites {
  std::vector<std::string> evidence(const Subject& subject) const {
    return {fmt::format("{} of CPU time goes to writing to it, and few of the writes end a sleep.",
                        human_share(subject.cpu_share))};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {"Record in user space whether the reader is asleep, and write only then.", 1};
  }
};

}  // namespace

Proposals propose_eventfd_wake(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (group.key.call != Call::write) continue;
    const auto named = seen.evidence.names.find(group.key);
    if (named == seen.evidence.names.end() || named->second.region != "eventfd") continue;
    Proposal& proposal =
        proposals.emplace_back(propose_on(seen, group, 3, Pattern::syscall_per_op, Sleeps::none));
    proposal.observations = group.total.all.samples;
    proposal.ample = limit::kAmpleSamples;
    proposal.at_most =
        Confidence::medium;  // the reader may be another program, whose sleeps we do not see
    proposal.cpu_share_left = seen.prices.atomic / seen.prices.system_call;
    proposal.facts = facts_of<EventWrites>();
  }
  return proposals;
}

}  // namespace conclevel
