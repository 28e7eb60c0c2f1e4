#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "conclevel/runtime/runtime.h"

namespace conclevel {

// By index into a StackStore.
using StackWeights = std::map<size_t, double>;

// Each stack once, with what its process's runtimes know of it.
class StackStore {
 public:
  struct Entry {
    Stack frames;  // library frames are marked
    // The same for stacks that wait at one place: the user's own innermost line, or without one the
    // whole path.
    size_t place = 0;
    const runtime::KnownWait* known = nullptr;
    const runtime::Scheduler* scheduler = nullptr;  // whose task it is in
  };

  // Empty if the store is full. Stacks of plain work are endless in variety, so they get less room.
  std::optional<size_t> add(const Stack& frames, const runtime::Runtimes& runtimes, bool of_work);
  const Entry& entry(size_t index) const { return entries_[index]; }
  const Stack& operator[](size_t index) const { return entries_[index].frames; }

 private:
  // Leaves `library` out, so that a stack is found before it is marked.
  struct ByCode {
    bool operator()(const Stack* one, const Stack* other) const;
  };

  std::deque<Entry> entries_;
  std::map<const Stack*, size_t, ByCode> index_;
  std::map<std::string, size_t> places_;
};

}  // namespace conclevel
