#pragma once

#include "conclevel/model/report.h"

namespace conclevel::view {

// The findings of two Reports, paired. The pointers are into those Reports.
struct Matching {
  using Pair = std::pair<const Finding*, const Finding*>;

  std::vector<const Finding*> gone;
  std::vector<const Finding*> added;
  std::vector<Pair> changed;
  std::vector<Pair> unchanged;
};

Matching match_findings(const Report& before, const Report& after);

}  // namespace conclevel::view
