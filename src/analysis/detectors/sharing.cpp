// Threads on different CPUs use one cache line at the same time, and at least one writes it. Data
// that passes from one thread to the next is healthy, so being seen on the line together is the
// test.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

bool is_hot(const Case& c, const CellSet& cells) {
  const bool atomic = cells.samples(Access::atomic) >= cells.samples() / 4;
  const double share = atomic ? limit::kHotAtomicShare : limit::kHotPlainShare;
  return cells.samples() >= std::max(limit::kHotLineSamples, share * c.evidence.samples);
}

// Whether the threads use the same words, and not only the same line.
bool share_words(const CellSet& cells) {
  const double met = cells.sum(&Cell::met);
  if (met >= limit::kAmpleEvents) return cells.sum(&Cell::met_word) > limit::kSameWordShare * met;
  std::map<std::pair<LineKey, int>, CellSet> words;
  for (const CellSet::Member& member : cells.members) {
    words[{member.line, member.key.offset}].members.push_back(member);
  }
  double shared = 0;
  for (const auto& [word, users] : words) shared += users.minority();
  return shared > limit::kSameWordShare * cells.minority();
}

void claim_sharing(Case& c, const CellSet& cells, double share, Confidence at_most) {
  const bool atomic = cells.samples(Access::atomic) > 0;
  const bool same = share_words(cells);
  Claim claim = c.describe(cells, atomic ? Access::atomic : Access::store, 2,
                           same ? Pattern::true_sharing : Pattern::false_sharing);
  claim.charge_samples(cells, share);
  Finding& finding = claim.finding;
  finding.confidence = std::min(finding.confidence, at_most);
  finding.line_map = cells.map(c.evidence);
  finding.evidence.push_back(
      fmt::format("{} use {} at the same time; {} of CPU time goes to those accesses.",
                  counted(cells.by_thread().size(), "thread"),
                  same ? "one word" : "different words of one line",
                  human_share(ratio(share * cells.samples(), c.evidence.samples))));
  if (atomic) {
    const double seconds = share * cells.samples(Access::atomic) * c.sample_seconds;
    finding.operations_per_second = c.per_second(ratio(seconds, c.info.costs.contended_ns * 1e-9));
  }
  c.add(std::move(claim));
}

bool judge_hot_line(Case& c, const CellSet& cells) {
  const double minority = cells.minority();
  const double expected = cells.expected_meetings(c.evidence.ticks);
  const double met = cells.sum(&Cell::met);
  if (minority < 2 || expected == 0) return false;
  const bool seen_together =
      met >= limit::kTellingMeetings && met >= limit::kConcurrentShare * expected;
  const bool cannot_tell =
      expected < 2 * limit::kTellingMeetings && cells.samples(Access::atomic) > 0;
  if (!seen_together && !cannot_tell) return false;
  // Beside a thread that only passes by, most of the main user's accesses still hit its own cache.
  const double share = std::min(1.0, limit::kPasserBy * minority / cells.samples());
  if (share < 0.5) return false;
  claim_sharing(c, cells, share, seen_together ? Confidence::high : Confidence::low);
  return true;
}

// Threads that work through an array side by side are on no line for long, but often on the same
// one. How often, against how often they are both in that code, is the share that is contended.
void judge_moving_lines(Case& c) {
  std::map<Address, double> meetings;
  for (const auto& [line, cells] : c.lines) {
    if (is_hot(c, cells)) continue;
    for (const CellSet::Member& member : cells.members)
      meetings[member.key.code] += member.cell->met;
  }
  CellSet moving;
  for (const auto& [line, cells] : c.lines) {
    if (is_hot(c, cells)) continue;
    std::ranges::copy_if(cells.members, std::back_inserter(moving.members),
                         [&](const auto& member) { return meetings[member.key.code] >= 2; });
  }
  const double met = moving.sum(&Cell::met);
  const double share = std::min(1.0, ratio(met, moving.expected_meetings(c.evidence.ticks)));
  if (met < 2 * limit::kTellingMeetings || share < limit::kConcurrentShare) return;
  claim_sharing(c, moving, share, share >= 0.5 ? Confidence::medium : Confidence::low);
  c.take_lines(moving);
}

}  // namespace

void detect_sharing(Case& c) {
  if (!c.sees_instructions()) return;
  std::erase_if(c.lines, [&](const auto& line) {
    return line.first.line != 0 && is_hot(c, line.second) && judge_hot_line(c, line.second);
  });
  judge_moving_lines(c);
}

}  // namespace conclevel
