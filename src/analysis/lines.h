#pragma once

#include "conclevel/model/report.h"
#include "src/analysis/evidence.h"

namespace conclevel {

// Some of the samples on memory: those of one line, or of one instruction over many lines.
struct CellSet {
  struct Member {
    LineKey line;
    CellKey key;
    const Cell* cell;
    double unclaimed = 1;  // the share of its samples that no finding has been charged yet
  };
  std::vector<Member> members;

  double samples() const;
  double samples(Access access) const;
  double sum(double Cell::*field) const;
  std::map<Pid, double> by_thread() const;
  // The samples of all threads but the one that has most.
  double minority() const;
  // How many samples would meet another thread's by chance, if the threads used this memory
  // independently of each other, all on one line, over `ticks` ticks.
  double expected_meetings(double ticks) const;
  // Of the samples of this kind, if there are any.
  StackWeights stacks(Access preferred) const;
  // The member whose word has most samples, among those of this kind if there are any.
  const Member& hottest(Access preferred) const;
  Object name(const Evidence& evidence, Access preferred, const std::vector<Frame>& sites) const;
  // Who uses which word of the hottest line, from where.
  std::vector<LineUse> map(const Evidence& evidence) const;
};

}  // namespace conclevel
