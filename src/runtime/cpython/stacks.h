#pragma once

#include "src/runtime/cpython/walker.h"

namespace conclevel::runtime::cpython {

// Makes Stacks, and gives the same one again for the same frames.
class Stacks {
 public:
  using Shared = std::shared_ptr<const Stack>;

  // `interpreter` is the name of CPython's own file.
  explicit Stacks(std::string interpreter) : interpreter_(std::move(interpreter)) {}

  void begin_look();
  // Null for an empty walk.
  Shared of(const Walk& walk);
  // The native call that a sleeper is in, and then its Python frames. Null if this look has done
  // its share of unwinding.
  Shared with_native_call(const Shared& python, const KernelThread& thread,
                          const Reader::NativeStack& native_stack);

 private:
  std::string interpreter_;
  std::map<std::vector<std::pair<Count, int>>, Shared> python_;    // by Code::serial and line
  std::map<std::tuple<Shared, Address, Address>, Shared> merged_;  // by ip and sp too
  size_t frames_ = 0;
  int unwinds_left_ = 0;
};

}  // namespace conclevel::runtime::cpython
