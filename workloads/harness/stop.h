#pragma once

#include <atomic>

#include "workloads/harness/cache_line.h"

namespace conclevel::workloads {

// Alone on its line and written once a run, so that reading it always hits the first-level cache.
struct alignas(kPadding) StopFlag {
  std::atomic<bool> raised{false};
};
inline StopFlag stop_flag;

inline bool stopping() {
  return stop_flag.raised.load(std::memory_order_relaxed);
}

// Makes SIGINT and SIGTERM end the run instead of the process.
void stop_on_signals();
// Whether one of them has come.
bool interrupted();

// Lowers the flag, unless interrupted, and cancels the timer.
void reset_stop();
// Raises the flag later, from a timer signal: a helper thread would show in a trace.
void stop_after(double seconds);
void stop_now();
// For the main thread.
void sleep_until_stopped();

}  // namespace conclevel::workloads
