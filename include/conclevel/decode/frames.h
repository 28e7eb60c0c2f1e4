#pragma once

#include "conclevel/decode/decoder.h"
#include "conclevel/model/frame_layout.h"

namespace conclevel {

// For code without unwind tables or frame pointers, such as musl's: follows the instructions from
// `ip` to a return, and sees what they do to the stack. `after_call` says that `ip` is a return
// address. Empty if no return is found within a bound. Not cached.
std::optional<FrameLayout> find_frame_layout(Arch arch, CodeSource& source, Address ip,
                                             bool after_call);

}  // namespace conclevel
