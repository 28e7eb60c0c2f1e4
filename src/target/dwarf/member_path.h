#pragma once

#include "src/target/dwarf/unit_index.h"

namespace conclevel::target {

// What follows a variable's name to reach a byte of it: ".hits", "[3].lock". It stops at the types
// of libraries, whose insides mean nothing to the user. Padding is given as "+offset".
std::string member_path_in(Dwarf_Die variable, std::uint64_t offset, UnitIndexes& units);

}  // namespace conclevel::target
