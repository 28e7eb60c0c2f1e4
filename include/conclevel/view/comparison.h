#pragma once

#include "conclevel/model/report.h"

// What changed between two Reports.
namespace conclevel {

// What the user measured, in any one unit. Both are positive.
struct Throughputs {
  double before = 1;
  double after = 1;

  double speedup() const { return after / before; }
};

struct Comparison {
  const Report& before;
  const Report& after;
  std::optional<Throughputs> throughputs;

  // The gain that was predicted before the change.
  std::optional<Speedup> predicted() const {
    return before.bottleneck ? before.bottleneck->speedup : std::nullopt;
  }
};

namespace view {

// The findings of two Reports, paired by object name and site, never by address. The pointers are
// into those Reports.
struct Matching {
  using Pair = std::pair<const Finding*, const Finding*>;

  std::vector<const Finding*> gone;
  std::vector<const Finding*> added;
  std::vector<Pair> changed;
  std::vector<Pair> unchanged;
};

Matching match_findings(const Report& before, const Report& after);

// Empty unless both Reports know their bottleneck.
std::optional<bool> bottleneck_moved(const Report& before, const Report& after);

// "The bottleneck moved from queue_lock to the CPUs." Empty if neither Report has one.
std::string move_words(const Comparison& comparison);
// The predicted gain and the measured one, in whole sentences. Empty if there is neither.
std::string gain_comparison_words(const Comparison& comparison);

}  // namespace view
}  // namespace conclevel
