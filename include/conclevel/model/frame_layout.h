#pragma once

#include <cstdint>
#include <optional>

namespace conclevel {

// One call that is in progress: where it will go on, and its stack pointer.
struct CallSite {
  std::uint64_t ip = 0;
  std::uint64_t sp = 0;
};

// Where the caller's registers are, as one instruction sees it: what an unwind table would say.
struct FrameLayout {
  struct Value {
    unsigned base = 0;  // a register, by DWARF number
    std::int64_t offset = 0;
    bool in_memory = false;  // the word at that sum, and not the sum itself

    bool operator==(const Value&) const = default;
  };
  Value stack_pointer;
  Value return_address;
  std::optional<Value> frame_pointer;
};

}  // namespace conclevel
