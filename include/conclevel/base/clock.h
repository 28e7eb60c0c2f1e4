#pragma once

#include <ctime>

namespace conclevel {

// All in seconds.
double read_clock(clockid_t clock);
double monotonic_now();
double unix_now();
double own_cpu_seconds();

timespec as_timespec(double seconds);

}  // namespace conclevel
