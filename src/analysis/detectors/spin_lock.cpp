// Wait loops that are not stalled. Spinning for a lock whose holder is running is contention on its
// line. Spinning for work, which no other thread competes for, is polling and no finding.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

// The share of the spinners' samples in which they were doing something else.
double progress_of(const Evidence& evidence, const CellSet& cells) {
  double samples = 0;
  double spinning = 0;
  for (const auto& [tid, count] : cells.by_thread()) {
    samples += evidence.threads.at(tid).samples;
    spinning += evidence.threads.at(tid).spin_samples;
  }
  return 1 - ratio(spinning, samples);
}

}  // namespace

bool spun_for_in_turn(const Evidence& evidence, const CellSet& line) {
  return line.minority() >= std::max(2.0, limit::kSpinProgress * line.samples()) &&
         progress_of(evidence, line) >= limit::kSpinProgress;
}

void detect_spin_lock(Case& c) {
  // A stray sample in a wait loop does not make a line a lock.
  std::vector<CellSet> spun;
  for (const auto& [line, cells] : c.lines) {
    if (cells.samples(Access::spin) >= cells.samples() / 4) spun.push_back(cells);
  }
  for (const CellSet& cells : spun) {
    c.take_lines(cells);
    if (!spun_for_in_turn(c.evidence, cells)) {
      for (const auto& [tid, samples] : cells.by_thread()) c.polling_samples[tid] += samples;
      continue;
    }
    Claim claim = c.describe(cells, Access::spin, 2, Pattern::contended_lock);
    claim.charge_samples(cells);
    // Workers that all watch one word for their next task look the same, but never write to it.
    if (cells.samples(Access::atomic) + cells.samples(Access::store) == 0) {
      claim.finding.confidence = std::min(claim.finding.confidence, Confidence::medium);
    }
    const double charged = cells.samples() * cells.members.front().unclaimed;
    claim.finding.evidence.push_back(
        fmt::format("{} spend {} of CPU time on it, spinning while the holder runs.",
                    counted(cells.by_thread().size(), "thread"),
                    human_share(ratio(charged, c.evidence.samples))));
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
