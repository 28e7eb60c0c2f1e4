#pragma once

#include <span>

#include "conclevel/model/basics.h"
#include "conclevel/model/registers.h"

namespace conclevel {

// Part of a thread's stack, as it was when its registers were taken.
struct StackCopy {
  Address start = 0;
  std::span<const std::uint8_t> bytes;
};

// Code that is in no file, and that only its runtime can name and unwind.
class GeneratedCode {
 public:
  virtual ~GeneratedCode() = default;

  // The frames of one instruction: the inlined calls, then their function. Empty if it is unknown.
  virtual Stack frames_at(Address instruction) = 0;
  // Appends the frames of the call that `registers` are in, and replaces them by the caller's, with
  // an ip of 0 if there is no caller to be found. `after_call` says that the ip is a return
  // address. False, with nothing changed, if the code is not this runtime's.
  virtual bool step(Registers& registers, bool after_call, const StackCopy& stack,
                    Stack& frames) = 0;
};

}  // namespace conclevel
