#pragma once

#include <set>

#include "conclevel/model/report.h"

namespace conclevel {

// Joins the verdicts on short, successive stretches into phases.
class PhaseLog {
 public:
  void add(double start, const Report& stretch);
  // Empty unless the behaviour changed.
  std::vector<Phase> phases() const;

 private:
  std::vector<Phase> runs_;
  // The runs of more than one stretch. One alone may be long, and still rest on one short window.
  std::set<size_t> confirmed_;
};

}  // namespace conclevel
