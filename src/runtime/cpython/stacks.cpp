#include "src/runtime/cpython/stacks.h"

namespace conclevel::runtime::cpython {
namespace {

constexpr size_t kMostShownFrames = 128;
constexpr size_t kMostKeptFrames = 32768;
constexpr int kUnwindsPerLook = 4;

}  // namespace

void Stacks::begin_look() {
  unwinds_left_ = kUnwindsPerLook;
  if (frames_ < kMostKeptFrames) return;
  python_.clear();
  merged_.clear();
  frames_ = 0;
}

Stacks::Shared Stacks::of(const Walk& walk) {
  if (walk.empty()) return nullptr;
  const auto shown = std::span(walk).first(std::min(walk.size(), kMostShownFrames));
  std::vector<std::pair<Count, int>> key;
  key.reserve(shown.size());
  for (const PythonFrame& frame : shown) key.emplace_back(frame.code->serial, frame.line);
  Shared& known = python_[std::move(key)];
  if (known) return known;
  Stack stack;
  for (const PythonFrame& frame : shown) stack.push_back(frame.code->frame(frame.line));
  frames_ += stack.size();
  return known = std::make_shared<const Stack>(std::move(stack));
}

Stacks::Shared Stacks::with_native_call(const Shared& python, const KernelThread& thread,
                                        const Reader::NativeStack& native_stack) {
  const std::tuple key(python, thread.registers.ip, stack_pointer(thread.registers));
  if (const auto known = merged_.find(key); known != merged_.end()) return known->second;
  if (unwinds_left_ == 0) return nullptr;
  --unwinds_left_;
  Stack stack = native_stack(thread);
  if (python) {
    // The interpreter's own frames say less than the Python ones, which take their place. The line
    // to blame is the Python line that made the call.
    stack.erase(std::ranges::find(stack, interpreter_, &Frame::module), stack.end());
    for (Frame& frame : stack) frame.library = true;
    stack.insert(stack.end(), python->begin(), python->end());
  }
  frames_ += stack.size() + 1;
  return merged_[key] = std::make_shared<const Stack>(std::move(stack));
}

}  // namespace conclevel::runtime::cpython
