#pragma once

#include <cstddef>

namespace conclevel::workloads {

// The distance that keeps two variables from disturbing each other. Lines are 64 bytes on most
// processors, but many of them fetch lines in pairs.
inline constexpr std::size_t kPadding = 128;

}  // namespace conclevel::workloads
