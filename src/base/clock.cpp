#include "conclevel/base/clock.h"

#include <cmath>

namespace conclevel {

double read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double monotonic_now() {
  return read_clock(CLOCK_MONOTONIC);
}

double unix_now() {
  return read_clock(CLOCK_REALTIME);
}

double own_cpu_seconds() {
  return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

timespec as_timespec(double seconds) {
  return {static_cast<time_t>(seconds), static_cast<long>(std::fmod(seconds, 1) * 1e9)};
}

}  // namespace conclevel
