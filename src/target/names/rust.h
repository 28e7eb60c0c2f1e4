#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace conclevel::target {

// A Rust symbol, in the legacy or the v0 scheme, without hashes. Empty for any other symbol.
std::optional<std::string> demangle_rust(std::string_view symbol);

}  // namespace conclevel::target
