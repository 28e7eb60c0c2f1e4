#pragma once

#include <array>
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
  Address slot = 0;  // the fixed address from which an indirect call or jump takes its target
  bool returns = false;
  bool system_call = false;
  std::optional<std::uint64_t> compared;  // the constant of a comparison
  bool taken_if_zero = false;             // tells which way a store-exclusive's success goes

  RegisterSet reads = 0;  // as data, not to form the address
  RegisterSet writes = 0;
  std::optional<Assignment> assignment;  // the one of `writes` whose new value is known

  bool loads = false;
  bool stores = false;
  bool exclusive = false;  // half of a load-exclusive, store-exclusive pair
  std::uint8_t size = 0;
  std::optional<Formula> address;
  // The whole registers that are loaded from, or stored to, the address and the word after it.
  std::array<std::optional<Register>, 2> words;
  std::int8_t stack_change = 0;  // by a push or pop, which has no `address`
  bool drops_frame = false;      // first copies the frame pointer to the stack pointer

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
  Register frame_pointer;
  std::array<Register, 2> arguments;  // a call's first two
};

extern const FrontEnd kX86FrontEnd;
extern const FrontEnd kArm64FrontEnd;

inline const FrontEnd& front_end_for(Arch arch) {
  return arch == Arch::arm64 ? kArm64FrontEnd : kX86FrontEnd;
}

}  // namespace conclevel::decode
