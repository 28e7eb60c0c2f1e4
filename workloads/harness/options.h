#pragma once

#include <cstdint>
#include <optional>

namespace conclevel::workloads {

inline constexpr int kMaxThreads = 4096;

// The settings of one run of one workload.
struct Options {
  int threads = 1;
  std::optional<double> seconds;
  bool pin = true;
  bool announce_ready = false;

  // The async family.
  std::optional<std::uint64_t> calls;
  std::uint64_t number = 313222313;

  // The matrix family.
  int columns = 1024;

  // The io family.
  int connections = 500;
  double latency_ms = 10;
  int fib = 30;
};

}  // namespace conclevel::workloads
