#pragma once

#include <string>
#include <string_view>

namespace conclevel::target {

// A C, C++, Rust or Go symbol as a short name: "orders::Book<...>::add", "main::{lambda}".
std::string readable_name(std::string_view symbol);
// A C++ name without return type, parameters, long template arguments or anonymous namespaces.
std::string shortened(std::string_view name);
// A name from a perf map; a Java method loses its return type and parameters.
std::string readable_jit_name(std::string_view name);

}  // namespace conclevel::target
