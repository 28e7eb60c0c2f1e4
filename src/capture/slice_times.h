#pragma once

#include <cstdint>

namespace conclevel {

// The times that bound what a listing or a record can say about a slice, on the Probe's clock.
struct SliceTimes {
  std::uint64_t trace_start_ns = 0;
  std::uint64_t start_ns = 0;
  std::uint64_t switches_opened_ns = 0;  // 0 if that window did not open
  std::uint64_t end_ns = 0;
};

inline double seconds_between(std::uint64_t from_ns, std::uint64_t to_ns) {
  return to_ns > from_ns ? static_cast<double>(to_ns - from_ns) * 1e-9 : 0;
}

inline double seconds_of(std::uint64_t ns) {
  return seconds_between(0, ns);
}

}  // namespace conclevel
