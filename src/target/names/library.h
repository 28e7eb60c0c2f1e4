#pragma once

#include <string_view>

// Telling the user's own code and types from those of the system and of language runtimes.
namespace conclevel::target {

bool is_library_module(std::string_view path);
bool is_system_source(std::string_view path);
// For code in the user's own modules, which is inlined or linked statically. `file` may be empty.
bool is_library_code(std::string_view function, std::string_view file);
// By qualified name.
bool is_library_type(std::string_view name);

}  // namespace conclevel::target
