#pragma once

#include <string_view>

namespace conclevel::runtime::jvm {

// Whether a class, such as "java.util.HashMap", is the JDK's, a well-known library's, or generated.
bool is_library_class(std::string_view name);

}  // namespace conclevel::runtime::jvm
