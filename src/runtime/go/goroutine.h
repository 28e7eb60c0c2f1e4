#pragma once

#include "src/runtime/go/program.h"

namespace conclevel::runtime::go {

enum class Status : std::uint8_t { absent, runnable, running, in_call, waiting, suspended };

// What one read of a `g` says.
struct Goroutine {
  Status status = Status::absent;  // also if it is dead, or could not be read
  std::uint64_t id = 0;
  std::uint8_t turns = 0;  // counts the times that it has stopped running, and wraps
  std::uint8_t reason = 0;
  Address started_at = 0;  // the `go` statement
  Address thread = 0;      // its `m`
  Address waiting = 0;     // its first `sudog`
  // Where it stopped. These mean nothing while it runs.
  Address pc = 0;
  Address link = 0;
  Extent stack;  // the part in use
  // Differs from one wait to the next, but not when the collector moves or scans the stack.
  std::uint64_t wait_mark = 0;

  bool stopped() const { return status != Status::absent && status != Status::running; }
  bool at_same_place(const Goroutine& other) const {
    return stopped() && other.stopped() && id == other.id && pc == other.pc &&
           stack.start == other.stack.start && stack.size == other.stack.size;
  }
};

Goroutine parse_goroutine(const Layout& layout, std::string_view bytes);

}  // namespace conclevel::runtime::go
