#pragma once

#include <map>

#include "conclevel/model/report.h"

namespace conclevel {

// Joins the reports on successive stretches into a timeline, whose steps grow with the trace.
class TimelineLog {
 public:
  void add(const Report& stretch);
  Timeline timeline() const;

 private:
  void halve();

  std::vector<double> ends_;
  std::map<std::string, std::vector<TimeSplit>> rows_;
  size_t stretches_per_step_ = 1;
  size_t in_last_step_ = 0;
};

}  // namespace conclevel
