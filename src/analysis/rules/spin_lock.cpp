// Wait loops that are not stalled. Spinning for a lock whose holder is running is contention on its
// line. Spinning for work, which no other thread competes for, is polling and no finding.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

// A stray sample in a wait loop does not make a line a lock.
constexpr double kSpunShare = 0.25;

struct Spinning {
  std::vector<std::string> evidence(const Subject& subject) const {
    return {fmt::format("{} spend {} of CPU time on it, spinning while the holder runs.",
                        counted(subject.cells.by_thread().size(), "thread"),
                        human_share(subject.cpu_share))};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {
        "Split the lock by shard or by thread, take it once for a batch, or shorten the section.",
        1};
  }
};

}  // namespace

Proposals propose_spin_lock(const Observed& seen) {
  Proposals proposals;
  for (const auto& [line, cells] : seen.lines) {
    if (cells.samples(Access::spin) < kSpunShare * cells.samples()) continue;
    if (!cells.spun_for_in_turn(seen.evidence)) {
      proposals.push_back({.cells = cells});
      continue;
    }
    Proposal& proposal =
        proposals.emplace_back(propose_on(cells, Access::spin, 2, Pattern::contended_lock));
    // Workers that all watch one word for their next task look the same, but never write to it.
    if (cells.samples(Access::atomic) + cells.samples(Access::store) == 0)
      proposal.at_most = Confidence::medium;
    proposal.cpu_share_left = cells.samples(Access::atomic) / cells.samples() * seen.prices.atomic /
                              seen.prices.contended;
    proposal.facts = facts_of<Spinning>();
  }
  return proposals;
}

}  // namespace conclevel
