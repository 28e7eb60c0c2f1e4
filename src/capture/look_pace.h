#pragma once

#include <algorithm>
#include <array>
#include <random>
#include <utility>

namespace conclevel {

// Decides when to look at the runtimes' tasks, so that looking stays within its part of the budget.
class LookPace {
 public:
  explicit LookPace(double budget) : share_(kLookShare * budget) {}

  // When the next look is, on the clock that looked() is given.
  double due() const { return due_; }
  void looked(double now, double cpu) {
    spent_ += cpu;
    std::shift_left(costs_.begin(), costs_.end(), 1);
    costs_.back() = cpu;
    // The least of the last few, because a runtime's layout and names are read only once.
    const double pause = std::clamp(std::ranges::min(costs_) / share_, kShortest, kLongest);
    // Jitter keeps the looks from always meeting the same part of a periodic program.
    due_ = now + pause * std::uniform_real_distribution(0.5, 1.5)(jitter_);
  }
  // The CPU time of the looks since the last call.
  double take_spent() { return std::exchange(spent_, 0); }

 private:
  static constexpr double kLookShare = 0.4;  // of the budget, on one CPU
  static constexpr double kShortest = 0.02;  // closer looks would only repeat each other
  static constexpr double kLongest = 1;      // a hang must be seen twice in a short trace

  double share_;
  double due_ = 0;
  double spent_ = 0;
  std::array<double, 3> costs_{};
  std::minstd_rand jitter_;
};

}  // namespace conclevel
