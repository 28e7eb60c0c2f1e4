#pragma once

#include <algorithm>

#include "src/capture/host.h"

namespace conclevel {

// CPU time for getting to know programs: opening their files, and reading their symbols. One
// program costs that once, but a build or a shell loop starts thousands.
class ReadingBudget {
 public:
  // It earns `share` of a CPU, and saves up to `reserve` seconds.
  ReadingBudget(double share, double reserve)
      : share_(share), reserve_(reserve), credit_(reserve) {}

  void earn(double seconds) {
    if (seconds > 0) credit_ = std::min(reserve_, credit_ + share_ * seconds);
  }
  bool has_any() const { return credit_ > 0; }
  // The lower half is kept for what matters more.
  bool has_plenty() const { return credit_ > reserve_ / 2; }

  // Spends the CPU time that passes during its life.
  class Charge {
   public:
    Charge(ReadingBudget& budget, Host& host)
        : budget_(budget), host_(host), before_(host.own_cpu_seconds()) {}
    Charge(const Charge&) = delete;
    ~Charge() { budget_.credit_ -= host_.own_cpu_seconds() - before_; }

   private:
    ReadingBudget& budget_;
    Host& host_;
    double before_;
  };

 private:
  double share_;
  double reserve_;
  double credit_;
};

}  // namespace conclevel
