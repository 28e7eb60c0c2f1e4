#pragma once

#include <span>

#include "conclevel/model/frame_layout.h"
#include "conclevel/model/generated_code.h"
#include "src/target/elf/frame_rules.h"

namespace conclevel::target {

FrameRules rules_for(const FrameLayout& layout, Arch arch = kHostArch);

// Steps from a frame to its caller, over a copy of the stack that begins at the stack pointer. It
// reads nothing else, since the thread has long moved on.
class Unwinder {
 public:
  Unwinder(const Registers& registers, std::span<const std::uint8_t> stack, Arch arch = kHostArch);

  // In a caller this is inside the call, since what follows may be another line or function.
  Address instruction() const { return registers_.ip - (after_call_ ? 1 : 0); }
  CallSite site() const { return {registers_.ip, stack_pointer(registers_, arch_)}; }
  bool after_call() const { return after_call_; }
  // Follows the frame pointer if `rules` is null. False if there is no caller to be found.
  bool step(const FrameRules* rules);
  // Where the innermost function returns to if it has no frame, and a step on that assumption.
  Address leaf_return_address() const;
  void step_out_of_leaf();
  // Lets a runtime add the frames of this call, and step. False if the code is not its own.
  bool step_through(GeneratedCode& code, Stack& frames);
  bool ended() const { return registers_.ip == 0; }

 private:
  std::optional<std::uint64_t> word_at(Address address) const;
  std::optional<std::uint64_t> evaluate(std::span<const Dwarf_Op> steps, Address frame) const;
  std::optional<std::uint64_t> saved_value(const Expression& where, Address frame) const;
  std::optional<Registers> caller_by_rules(const FrameRules& rules) const;
  std::optional<Registers> caller_by_frame_pointer() const;

  Arch arch_;
  Registers registers_;
  std::span<const std::uint8_t> stack_;
  Address stack_start_;
  bool after_call_ = false;
};

}  // namespace conclevel::target
