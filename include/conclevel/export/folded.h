#pragma once

#include <string>

#include "conclevel/model/report.h"

namespace conclevel {

// Folded stacks for flame-graph tools, weighted by thread time in microseconds. A finding gives
// "comm;outermost;...;innermost;[L4 lock-convoy queue_lock] 712000", and a wait that no finding is
// charged for "comm;[wait io];outermost;...;innermost;[on socket] 5000".
std::string to_folded(const Report& report);

}  // namespace conclevel
