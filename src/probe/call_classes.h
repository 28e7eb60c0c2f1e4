#pragma once

#include <array>
#include <cstdint>

#include "conclevel/abi.h"

namespace conclevel {

// The cl_call of each system call number of this architecture.
std::array<std::uint8_t, CL_SYSCALLS> call_classes();

}  // namespace conclevel
