#pragma once

#include "conclevel/model/report.h"
#include "src/analysis/accumulate/evidence.h"

namespace conclevel {

// Some of the samples on memory: those of one line, or of one instruction over many lines.
struct CellSet {
  struct Member {
    LineKey line;
    CellKey key;
    const Cell* cell;
  };
  std::vector<Member> members;

  void add(const CellSet& more) { std::ranges::copy(more.members, std::back_inserter(members)); }
  double samples() const;
  double samples(Access access) const;
  double sum(double Cell::*field) const;
  std::map<Pid, double> by_thread() const;
  // The samples of all threads but the one that has most.
  double minority() const;
  // The share of the samples that other threads can have slowed. Beside a thread that only passes
  // by, most of the main user's accesses still hit its own cache.
  double contendable_share() const;
  // Whether threads take turns at a line that they spin on, as at a lock or a barrier. Pollers do
  // not.
  bool spun_for_in_turn(const Evidence& evidence) const;
  // How many samples would meet another thread's by chance, if the threads used this memory
  // independently of each other, all on one line, over `ticks` ticks.
  double expected_meetings(double ticks) const;
  // Of the samples of this kind, if there are any.
  StackWeights stacks(Access preferred) const;
  // The member whose word has most samples, among those of this kind if there are any.
  const Member& hottest(Access preferred) const;
  // The kind of lock that a runtime knows these samples to be on; null if none.
  const runtime::KnownWait* known_wait(const Evidence& evidence, Access preferred) const;
  Object name(const Evidence& evidence, Access preferred, const std::vector<Frame>& sites) const;
  // Who uses which word of the hottest line, from where.
  std::vector<LineUse> map(const Evidence& evidence) const;
};

}  // namespace conclevel
