#pragma once

#include <string_view>

#include "conclevel/model/basics.h"

namespace conclevel::target {

// A name from a perf map, as HotSpot or V8 writes it: its function, its file and first line if it
// has them, and whether it is the runtime's own code.
Frame jit_frame(std::string_view name);

}  // namespace conclevel::target
