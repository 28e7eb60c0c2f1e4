#include "conclevel/base/clock.h"

#include <ctime>

namespace conclevel {
namespace {

double read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

double monotonic_now() {
  return read_clock(CLOCK_MONOTONIC);
}

double unix_now() {
  return read_clock(CLOCK_REALTIME);
}

double own_cpu_seconds() {
  return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

}  // namespace conclevel
