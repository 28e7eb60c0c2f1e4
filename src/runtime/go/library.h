#pragma once

#include "conclevel/model/basics.h"

namespace conclevel::runtime::go {

// Whether a frame is in the standard library or in a module that the program depends on.
bool is_library_frame(const Frame& frame);

}  // namespace conclevel::runtime::go
