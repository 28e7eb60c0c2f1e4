#pragma once

namespace conclevel {

// All in seconds.
double monotonic_now();
double unix_now();
double own_cpu_seconds();

}  // namespace conclevel
