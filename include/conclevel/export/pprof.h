#pragma once

#include <string>

#include "conclevel/model/report.h"

// Profiles in pprof's format, compressed with gzip, as docs/sharing.md describes them.
namespace conclevel {

// Lost time on the stacks that pay it, and every wait under a sample type of its own.
std::string to_pprof(const Report& report);
// The same lost time on the stacks that cause it.
std::string to_holders_pprof(const Report& report);

}  // namespace conclevel
