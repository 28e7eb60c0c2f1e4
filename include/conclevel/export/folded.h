#pragma once

#include <string>

#include "conclevel/model/report.h"

namespace conclevel {

// Folded stacks for flame-graph tools, weighted by lost thread time in microseconds:
// "comm;outermost;...;innermost;[L4 lock-convoy queue_lock] 712000". Empty without findings.
std::string to_folded(const Report& report);

}  // namespace conclevel
