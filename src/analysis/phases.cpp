#include "src/analysis/phases.h"

#include <cmath>

#include "src/analysis/accumulate/evidence.h"
#include "src/analysis/thresholds.h"

namespace conclevel {
namespace {

// After this many changes, the rest of a long trace is left out of the list.
constexpr size_t kMostRuns = 1024;

// Impacts that differ by less are the same within a short stretch's error.
constexpr double kSameImpact = 0.2;

// A collector moves objects, and one without a symbol is named after whichever user was seen most.
bool is_same(const Object& one, const Object& other) {
  return one.name == other.name || (one.address && one.address == other.address);
}

// Levels 0 and 1 are both healthy, and a program near the line between them crosses it by chance.
// So does one lock between its levels, when a window happens to see many sleeps or few.
bool alike(const Phase& one, const Phase& other) {
  const bool same_cost = one.object && other.object && is_same(*one.object, *other.object) &&
                         std::abs(one.impact - other.impact) < kSameImpact;
  return one.state == other.state &&
         (one.level == other.level || (one.level < 2 && other.level < 2) || same_cost);
}

void extend(std::vector<Phase>& phases, const Phase& next) {
  if (phases.empty() || !alike(phases.back(), next)) return phases.push_back(next);
  Phase& last = phases.back();
  last.impact =
      ratio(last.impact * last.seconds + next.impact * next.seconds, last.seconds + next.seconds);
  last.seconds = next.start + next.seconds - last.start;
}

}  // namespace

void PhaseLog::add(double start, const Report& stretch) {
  const bool clear = stretch.state != State::inconclusive && stretch.confidence != Confidence::low;
  if (!clear || runs_.size() >= kMostRuns) return;
  // One long wait fills a short stretch; only the whole trace can show that it never ends.
  const bool stalled = stretch.state == State::stuck;
  const bool blamed = (stalled || stretch.level >= 2) && !stretch.findings.empty();
  const size_t before = runs_.size();
  extend(runs_, {.start = start,
                 .seconds = stretch.seconds,
                 .state = stalled ? State::classified : stretch.state,
                 .level = stalled ? 5 : stretch.level,
                 .impact = stretch.impact.value_or(0),
                 .culprit = blamed ? stretch.summary : "",
                 .object = blamed ? std::optional(stretch.findings.front().object) : std::nullopt});
  if (runs_.size() == before) confirmed_.insert(before - 1);
}

std::vector<Phase> PhaseLog::phases() const {
  std::vector<Phase> lasting;
  for (const size_t index : confirmed_) {
    if (runs_[index].seconds >= limit::kShortestPhase) extend(lasting, runs_[index]);
  }
  return lasting.size() > 1 ? lasting : std::vector<Phase>{};
}

}  // namespace conclevel
