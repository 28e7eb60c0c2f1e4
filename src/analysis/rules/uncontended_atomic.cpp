// The atomics that no other rule explains are on lines which one thread uses at a time.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

struct OwnAtomics {
  bool address_unknown = false;

  std::vector<std::string> evidence(const Subject& subject) const {
    const std::string share = human_share(subject.cpu_share);
    return {
        address_unknown
            ? fmt::format("{} of CPU time goes to a fence, or to atomics whose address cannot be "
                          "recovered, so contention on them would not be seen.",
                          share)
            : fmt::format("{} of CPU time goes to atomics on lines that one thread uses at a time.",
                          share),
        subject.cells.sum(&Cell::met) >= limit::kTellingMeetings
            ? "Now and then another thread is on the same line."
            : ""};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {
        "This is a fine place to be. To go further, keep the state in thread-local memory, or "
        "batch updates.",
        0, false};
  }
};

}  // namespace

Proposals propose_uncontended_atomic(const Observed& seen) {
  Proposals proposals;
  if (!seen.sees_instructions()) return proposals;
  for (const auto& [key, line] : seen.lines) {
    std::map<Address, CellSet> by_code;
    for (const CellSet::Member& member : line.members) {
      if (member.key.access == Access::atomic) by_code[member.key.code].members.push_back(member);
    }
    for (const auto& [code, cells] : by_code) {
      Proposal& proposal =
          proposals.emplace_back(propose_on(cells, Access::atomic, 1, Pattern::uncontended_atomic));
      proposal.takes_leftovers = true;
      proposal.kin = std::to_string(code);  // so that a slot for each thread is one finding
      proposal.operations = cells.samples() * seen.sample_seconds / seen.prices.atomic;
      proposal.cpu_share_left = seen.prices.plain / seen.prices.atomic;
      const bool address_unknown = key.line == 0 && cells.minority() > 0;
      if (cells.sum(&Cell::met) >= limit::kTellingMeetings) proposal.at_most = Confidence::medium;
      if (address_unknown) proposal.at_most = Confidence::low;
      proposal.facts = facts_of<OwnAtomics>(address_unknown);
    }
  }
  return proposals;
}

}  // namespace conclevel
