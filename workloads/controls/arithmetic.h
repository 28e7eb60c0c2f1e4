#pragma once

// Work that touches no memory and whose result is cheap to check: stepping a linear congruential
// generator. A step takes a nanosecond or two.

#include <cstdint>

namespace conclevel::workloads {

// Knuth's constants for MMIX.
inline constexpr std::uint64_t kMultiplier = 6364136223846793005;
inline constexpr std::uint64_t kIncrement = 1442695040888963407;

inline std::uint64_t step_generator(std::uint64_t state, std::uint64_t steps) {
  for (; steps > 0; --steps) state = state * kMultiplier + kIncrement;
  return state;
}

// The same result in logarithmic time: two steps of x -> ax + c are one of x -> aax + (a + 1)c.
inline std::uint64_t jump_generator(std::uint64_t state, std::uint64_t steps) {
  for (std::uint64_t a = kMultiplier, c = kIncrement; steps > 0; steps /= 2) {
    if (steps % 2 == 1) state = state * a + c;
    c *= a + 1;
    a *= a;
  }
  return state;
}

}  // namespace conclevel::workloads
