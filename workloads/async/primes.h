#pragma once

#include <cstdint>

namespace conclevel::workloads {

// Slow on purpose: it tries every smaller number.
inline bool is_prime_slowly(std::uint32_t number) {
  for (std::uint32_t divisor = 2; divisor < number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return true;
}

// Stops at the square root. It checks the other's answer.
inline bool is_prime(std::uint64_t number) {
  for (std::uint64_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return true;
}

}  // namespace conclevel::workloads
