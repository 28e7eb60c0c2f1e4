#pragma once

#include <string_view>

// The tables of a code object. `offset` is an instruction's, in bytes.
namespace conclevel::runtime::cpython {

// 0 if the instruction has no line. The format depends on the minor version.
int line_at(int minor, std::string_view table, int first_line, int offset);

// From 3.11: how many slots of the value stack an exception would leave in place. These belong to
// the `with`, `for` and `try` statements that the instruction is inside.
int handler_depth(std::string_view table, int offset);

}  // namespace conclevel::runtime::cpython
