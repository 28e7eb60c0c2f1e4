#pragma once

#include <memory>
#include <unordered_map>

#include "src/runtime/go/goroutine.h"
#include "src/runtime/go/parking.h"

namespace conclevel::runtime::go {

// A chain of calls, shared by all the goroutines that have stopped at its end.
struct CallPath {
  std::shared_ptr<const Stack> stack;
  Parking parking;  // if they are waiting
  bool runtime_helper = false;
  bool ranges_over_channel = false;
  // Which of the calls, not counting inlined ones, are Parking::argument_of and Parking::witness.
  std::optional<size_t> argument_call;
  std::optional<size_t> witness_call;
};

// Unwinds stopped goroutines as Go does, by each function's use of the stack. Frame pointers would
// lose the caller of a function that was preempted without a frame.
class Stacks {
 public:
  // No more of a stack is needed.
  static constexpr size_t kMostBytes = 16 << 10;

  struct Unwound {
    std::shared_ptr<const CallPath> path;  // null unless every step checked out
    Address object = 0;                    // see Parking
  };

  Stacks(Target& target, const Program& program) : target_(target), program_(program) {}

  // `copy` begins at the goroutine's stack pointer.
  Unwound unwind(const Goroutine& goroutine, std::string_view copy);

 private:
  struct Code {
    Address start = 0;  // 0 outside Go's code
    Address frame_size = 0;
    bool outermost = false;
    bool interrupts = false;  // its return address is the instruction that was to run next
  };
  const Code& code_at(Address pc);
  bool walk(const Goroutine& goroutine, std::string_view copy);
  std::shared_ptr<const CallPath> name_calls();

  Target& target_;
  const Program& program_;
  std::unordered_map<Address, Code> code_;
  std::map<std::vector<Address>, std::shared_ptr<const CallPath>> paths_;
  // Of the last walk: each call's instruction and first argument.
  std::vector<Address> calls_;
  std::vector<Address> arguments_;
};

}  // namespace conclevel::runtime::go
