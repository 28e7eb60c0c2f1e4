#pragma once

#include <algorithm>
#include <random>
#include <utility>

#include "src/capture/last_three.h"

namespace conclevel {

// Decides when to look at the runtimes' tasks, so that looking stays within its part of the budget.
class LookPace {
 public:
  explicit LookPace(double budget) : budget_(budget) {}

  // When the next look is, on the clock that looked() is given.
  double due() const { return due_; }
  // Whether looks have found waits lately, or have only just begun.
  bool eager() const { return eager_seconds_ > 0; }
  void looked(double now, double cpu) {
    spent_ += cpu;
    costs_.push(cpu);
    // The least of the last few, because a runtime's layout and names are read only once.
    const double share =
        budget_ * (eager() ? kShare : kQuietShare) * (machine_full_ ? kWhenFull : 1);
    const double pause = std::clamp(costs_.least() / share, kShortest, kLongest);
    // Jitter keeps the looks from always meeting the same part of a periodic program.
    due_ = now + pause * std::uniform_real_distribution(0.5, 1.5)(jitter_);
  }
  // The pace changes only between slices, because all looks of a slice weigh the same.
  void slice_ended(double seconds, bool looks_mattered, bool machine_full) {
    machine_full_ = machine_full;
    if (due_ == 0) return;
    eager_seconds_ = looks_mattered ? kEagerAfterWaits : eager_seconds_ - seconds;
  }
  // Nothing is known yet of the process that is now looked at.
  void start_afresh() {
    eager_seconds_ = std::max(eager_seconds_, kEagerAtFirst);
    due_ = 0;
  }
  // The CPU time of the looks since the last call.
  double take_spent() { return std::exchange(spent_, 0); }

 private:
  // Of the budget, on one CPU: while looks find waits, and while they do not.
  static constexpr double kShare = 0.4;
  static constexpr double kQuietShare = 0.12;
  static constexpr double kWhenFull = 0.5;      // waits then leave no CPU idle, and looks take one
  static constexpr double kEagerAtFirst = 0.6;  // seconds
  static constexpr double kEagerAfterWaits = 2;
  static constexpr double kShortest = 0.02;  // closer looks would only repeat each other
  static constexpr double kLongest = 1;      // a hang must be seen twice in a short trace

  double budget_;
  double eager_seconds_ = kEagerAtFirst;
  bool machine_full_ = false;
  double due_ = 0;
  double spent_ = 0;
  LastThree costs_;
  std::minstd_rand jitter_;
};

}  // namespace conclevel
