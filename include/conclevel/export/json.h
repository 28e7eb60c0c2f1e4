#pragma once

#include <string>

#include "conclevel/model/report.h"
#include "conclevel/view/comparison.h"

// JSON as docs/json.md and packaging/report.schema.json describe it. Always valid UTF-8.
namespace conclevel {

constexpr int kJsonSchema = 1;

// One indented object, and a newline.
std::string to_json(const Report& report);
// For `top -b --json`: each process's report on a line of its own.
std::string to_json_lines(const Overview& overview);
std::string diff_json(const Comparison& comparison);

}  // namespace conclevel
