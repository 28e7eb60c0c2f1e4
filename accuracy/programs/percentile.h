#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

// In seconds; 0 if there are no latencies.
inline double p99_of(std::vector<std::chrono::steady_clock::duration> latencies) {
  if (latencies.empty()) return 0;
  const auto p99 = latencies.begin() + static_cast<long>(latencies.size() * 99 / 100);
  std::nth_element(latencies.begin(), p99, latencies.end());
  return std::chrono::duration<double>(*p99).count();
}
