#pragma once

#include <algorithm>

namespace conclevel {

// Decides when to read a process's memory map again. That holds up its own calls to mmap, and takes
// long with many threads, so it waits for a library to be loaded, or for the map to grow old.
class MapPace {
 public:
  // `code_changed`: the amount of code that it has mapped is not what it was.
  void pass(double seconds, bool ran, bool code_changed) {
    age_ += seconds;
    ran_ |= ran;
    code_changed_ |= code_changed;
  }
  bool due() const {
    if (code_changed_ && age_ * kShareAfterChange >= cost_) return true;
    return ran_ && age_ >= std::max(kOldAge, cost_ / kShareOtherwise);
  }
  void was_read(double cpu) {
    *this = {};
    cost_ = cpu;
  }

 private:
  static constexpr double kShareAfterChange = 0.002;  // of one CPU
  static constexpr double kShareOtherwise = 0.0002;
  static constexpr double kOldAge = 2;

  double age_ = 0;
  bool ran_ = false;
  bool code_changed_ = false;
  double cost_ = 100e-6;  // of a small map
};

}  // namespace conclevel
