#pragma once

#include <algorithm>
#include <array>

namespace conclevel {

// The latest three readings of something. Those not yet taken count as 0.
class LastThree {
 public:
  LastThree() = default;
  // Begins with a value that the first reading displaces.
  explicit LastThree(double assumed) : values_{assumed} {}

  void push(double latest) { values_ = {values_[1], values_[2], latest}; }
  double least() const { return std::ranges::min(values_); }
  double most() const { return std::ranges::max(values_); }

 private:
  std::array<double, 3> values_{};
};

}  // namespace conclevel
