// The atomics that are left are on lines which one thread uses at a time.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {

void detect_uncontended_atomic(Case& c) {
  if (!c.sees_instructions()) return;
  // By instruction, so that a slot for each thread is one finding.
  std::map<Address, CellSet> by_code;
  for (const auto& [line, cells] : c.lines) {
    for (const CellSet::Member& member : cells.members) {
      if (member.key.access == Access::atomic) by_code[member.key.code].members.push_back(member);
    }
  }
  for (const auto& [code, cells] : by_code) {
    Claim claim = c.describe(cells, Access::atomic, 1, Pattern::uncontended_atomic);
    claim.charge_samples(cells);
    Finding& finding = claim.finding;
    finding.operations_per_second =
        c.per_second(ratio(cells.samples() * c.sample_seconds, c.info.costs.atomic_ns * 1e-9));
    const std::string share = human_share(ratio(cells.samples(), c.evidence.samples));
    if (cells.hottest(Access::atomic).line.line == 0 && cells.minority() > 0) {
      finding.confidence = Confidence::low;
      finding.evidence.push_back(fmt::format(
          "{} of CPU time goes to a fence, or to atomics whose address cannot be recovered, so "
          "contention on them would not be seen.",
          share));
    } else {
      finding.evidence.push_back(fmt::format(
          "{} of CPU time goes to atomics on lines that one thread uses at a time.", share));
    }
    if (cells.sum(&Cell::met) >= limit::kTellingMeetings) {
      finding.confidence = std::min(finding.confidence, Confidence::medium);
      finding.evidence.emplace_back("Now and then another thread is on the same line.");
    }
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
