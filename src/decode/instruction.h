#pragma once

#include <optional>
#include <span>

#include "src/decode/formula.h"

// All that the rest of the module knows about an instruction, whatever the architecture.
namespace conclevel::decode {

enum class Op : std::uint8_t {
  nop,         // also hints, and barriers weaker than a full fence
  pause,       // pause, yield, isb, wfe
  move,        // copies, loads, stores, or makes a constant
  count,       // adds a constant
  compare,     // sets flags only; also branches
  arithmetic,  // other one-cycle integer operations
  work,        // multiplies, vectors, system calls, and whatever is not known
  swap,        // atomics that can try a lock: exchange, compare-and-swap, store-exclusive
  update,      // other atomic read-modify-writes
  fence,
};

enum class Flow : std::uint8_t {
  next,
  branch,  // to `target`, or to the next instruction
  jump,    // to `target`
  call,
  leave,  // returns, traps, or jumps to a computed address
};

struct Assignment {
  Register reg = 0;
  Formula value;  // of the registers before the instruction
};

struct Instruction {
  Address at = 0;
  std::uint8_t length = 0;
  Op op = Op::work;
  Flow flow = Flow::next;
  Address target = 0;
  bool taken_if_zero = false;  // tells which way a store-exclusive's success goes

  RegisterSet reads = 0;  // as data, not to form the address
  RegisterSet writes = 0;
  std::optional<Assignment> assignment;  // the one of `writes` whose new value is known

  bool loads = false;
  bool stores = false;
  bool exclusive = false;  // half of a load-exclusive, store-exclusive pair
  std::uint8_t size = 0;
  std::optional<Formula> address;

  Address end() const { return at + length; }
  bool atomic() const { return op == Op::swap || op == Op::update || op == Op::fence; }
  bool falls_through() const { return flow != Flow::jump && flow != Flow::leave; }
  // The formula for `reg` after this instruction, which writes it.
  std::optional<Formula> value_of(Register reg) const {
    if (assignment && assignment->reg == reg) return assignment->value;
    return std::nullopt;
  }
};

using Bytes = std::span<const std::uint8_t>;

// One architecture. Both functions look at the start of `bytes`, and fail if it is no instruction.
struct FrontEnd {
  std::optional<Instruction> (*summarise)(Bytes bytes, Address at);
  size_t (*measure)(Bytes bytes);  // the length alone, faster; 0 on failure
  size_t fixed_length;             // 0 if lengths vary
  Register stack_pointer;
};

extern const FrontEnd kX86FrontEnd;
extern const FrontEnd kArm64FrontEnd;

}  // namespace conclevel::decode
