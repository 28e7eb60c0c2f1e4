#pragma once

#include <string>
#include <string_view>

// libiberty's demanglers, within bounds: a mangled name refers back to its own parts, so 200 bytes
// can stand for terabytes. Each gives the start of a name that is too long, and nothing for a
// symbol that it cannot or will not read.
namespace conclevel::target {

// Without the return type and parameters of the function itself.
std::string demangled_cxx(std::string_view symbol);
// In the legacy or the v0 scheme, without hashes.
std::string demangled_rust(std::string_view symbol);

}  // namespace conclevel::target
