#pragma once

#include "conclevel/calibrate/options.h"
#include "conclevel/calibrate/summary.h"

namespace conclevel::calibration {

// Traces the reference workloads, checks their verdicts, and saves this machine's costs in the
// user's profile. Throws Error if it cannot trace, or is interrupted.
Summary calibrate(const Options& options);

}  // namespace conclevel::calibration
