#pragma once

#include <string>
#include <string_view>

namespace conclevel::target {

constexpr size_t kLongestShown = 256;

// A C, C++, Rust or Go symbol as a short name: "orders::Book<...>::add", "main::{lambda}".
std::string readable_name(std::string_view symbol);
// A C++ name without return type, parameters, long template arguments or anonymous namespaces.
std::string shortened(std::string_view name);

}  // namespace conclevel::target
