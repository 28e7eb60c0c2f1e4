#pragma once

#include "src/runtime/go/waits.h"

namespace conclevel::runtime::go {

// Chooses the goroutines of each look, and remembers what they did at their last.
//
// A look can afford a few hundred. Beyond that it takes every n-th, in rotation, and each stands
// for n. Those that are busy or unusual are "watched", and sampled apart from the rest, so that ten
// of them are not lost among 100,000 idle ones. Among the watched, those that wait for a lock or a
// permit are sampled apart again, so that every look sees a hang. All this is settled before a
// look, so the counts have no bias.
class Sampler {
 public:
  static constexpr size_t kMostGoroutines = 1 << 20;

  // One `g`. The runtime never frees one, but gives it to new goroutines.
  struct Slot {
    Address address = 0;
    std::shared_ptr<const Wait> wait;  // while `wait_mark` stays
    std::uint64_t wait_mark = 0;
    std::uint64_t id = 0;
    double since = 0;            // a time by which that wait had begun
    std::uint32_t visited = 0;   // the number of the look; 0 for none
    std::uint8_t turns = 0;      // see Goroutine
    std::uint8_t sightings = 0;  // of that mark
    std::uint8_t interest = 0;   // for how many more uneventful visits it is watched
  };
  struct Visit {
    Slot* slot = nullptr;
    double weight = 1;
    bool watched = false;
    Goroutine goroutine;
    double turns = 0;  // for each look since its last visit
    double age = 0;
  };

  Sampler(Target& target, const Program& program) : target_(target), program_(program) {}

  // Reads this look's goroutines. None if their list cannot be read.
  std::vector<Visit> visit(double now);
  // Keeps it among the watched for a while.
  void watch(Slot& slot);
  bool overflowed() const { return overflowed_; }

 private:
  bool add_new_slots();
  void watch_unusual(size_t first_slot);
  std::vector<Visit> choose();
  void compare_with_last(Visit& visit, double now);

  Target& target_;
  const Program& program_;
  std::vector<Slot> slots_;
  std::vector<size_t> watched_;
  std::uint32_t look_ = 0;
  bool overflowed_ = false;
};

}  // namespace conclevel::runtime::go
