#pragma once

#include "conclevel/model/generated_code.h"
#include "src/runtime/jvm/code_cache.h"

namespace conclevel::runtime::jvm {

// Where a frame is. A `pc` of 0 stands for no frame.
struct Position {
  Address pc = 0;
  Address sp = 0;
  Address fp = 0;
};

// Unwinds interpreted and compiled frames, with no need of frame pointers.
class JavaStacks final : public GeneratedCode {
 public:
  JavaStacks(VmStructs& vm, Metadata& metadata);

  void doubt() { code_.doubt(); }

  // The last Java frame of a thread that has left Java code, from the JavaFrameAnchor at `offset`
  // in a structure. Its `pc` may be 0, and is then the word below `sp`.
  Position anchor_in(const Block& block, Address offset) const;
  // A thread's stack, from the word below its anchor.
  Block copy_stack(Position anchor, Extent stack);
  // The Java frames from an anchor outwards, in pieces that are the same objects for the same code.
  // They end early at a frame that fails a check.
  std::vector<SharedStack> walk(Position anchor, const Block& copy);

  Stack frames_at(Address instruction) override;
  bool step(Registers& registers, bool after_call, const StackCopy& stack, Stack& frames) override;

 private:
  struct Step {
    SharedStack frames;  // null if they are unknown
    Position caller;
  };
  // What a frame was doing.
  struct Doing {
    bool calling = true;   // else it was interrupted, at any instruction
    bool in_vm = false;    // what it calls is not Java code
    Address bytecode = 0;  // the interpreter's register, if it was interrupted
  };

  Step step_out(Blob& blob, Position at, Doing doing, const StackCopy& stack);
  Step out_of_interpreter(Position at, Doing doing, const StackCopy& stack);
  Step out_of_method(Blob& blob, Position at, Doing doing, const StackCopy& stack);
  Step out_of_stub(const Blob& blob, Position at, Doing doing, const StackCopy& stack);
  Position before_entry(Position at, const StackCopy& stack) const;
  bool frame_is_whole(const Blob& blob, Address pc);
  bool can_call_java(Address pc);

  Target& target_;
  Metadata& metadata_;
  CodeCache code_;
  Address entry_return_;  // where Java code returns to the VM that called it
  Address wrapper_anchor_;
  Field anchor_sp_, anchor_pc_, anchor_fp_;
};

}  // namespace conclevel::runtime::jvm
