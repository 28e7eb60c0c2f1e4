#pragma once

#include <string_view>

#include "src/decode/code.h"

// What a called function does, going by its name.
namespace conclevel::decode {

enum class Callee {
  work,  // anything that is not known
  sleep,
  clock,
  attempt,  // tries a lock or reads an atomic, and does not wait
  release,  // part of giving a lock back
  fatal,    // does not return
};

Callee callee_named(std::string_view function);
// Where a call leads, through the linker's stubs and tables; 0 if that is computed.
Address destination_of(const Instruction& call, Code& code, CodeSource& source);

}  // namespace conclevel::decode
