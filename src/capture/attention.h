#pragma once

#include <map>
#include <set>
#include <span>

#include "conclevel/model/basics.h"

namespace conclevel {

// Chooses the processes that get stacks and looks in `top` without being opened. Without those, a
// service whose requests wait for each other cannot be told from an idle one. The busiest keep
// their places, and the rest take turns.
class Attention {
 public:
  struct Candidate {
    Pid pid = 0;
    double wakeups = 0;     // a second, over all its threads
    bool readable = false;  // it has a runtime whose tasks can be read
  };
  static constexpr size_t kPlaces = 8;
  static constexpr size_t kLastingPlaces = 5;
  static constexpr double kTurn = 5;  // seconds; a verdict rests on more than one refresh

  // Call it once a slice, with the processes that have several threads. A newcomer's symbols have
  // to be read, so after the first few there is one at most, and only if that is `affordable`.
  std::set<Pid> choose(std::span<const Candidate> candidates, double now, bool affordable);

 private:
  struct Known {
    double wakeups = 0;  // smoothed
    double score = 0;
    bool placed = false;
    double turn_began = -kTurn;
  };
  std::vector<Pid> rank(std::span<const Candidate> candidates, double now);

  std::map<Pid, Known> known_;
  size_t free_entries_ = kPlaces;
};

}  // namespace conclevel
