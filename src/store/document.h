#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace conclevel::store {

using Json = nlohmann::json;

// Throws Error for bad syntax, too much nesting or too many values, without building anything. The
// text never quotes the input, which may be a file that only root can read.
void check_document(std::string_view bytes, Json::input_format_t format);

}  // namespace conclevel::store
