#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <span>
#include <stdexcept>

#include "workloads/scheduler/function_task.h"
#include "workloads/scheduler/scheduler.h"

namespace conclevel::workloads {

// Splits an input and an output range into the same number of pieces, and calls a kernel on each
// pair. It spawns a child for every other worker, and all of them take the pieces in order from one
// cursor. That balances the load, and it also means that neighbouring pieces run at the same time.
template <class In, class Out>
class StreamingTask final : public Task {
 public:
  using Kernel = std::function<void(std::span<const In>, std::span<Out>)>;

  StreamingTask(std::span<const In> input, std::span<Out> output, std::size_t pieces, Kernel kernel)
      : input_(input), output_(output), pieces_(pieces), kernel_(std::move(kernel)) {
    if (pieces == 0 || input.size() % pieces != 0 || output.size() % pieces != 0) {
      throw std::invalid_argument("a streaming task's ranges must split into equal pieces");
    }
  }

 private:
  void run(Scheduler& scheduler) override {
    for (int other = 1; other < scheduler.size(); ++other) {
      scheduler.spawn(children_.emplace_back([this] { drain(); }), this);
    }
    drain();
  }

  void drain() {
    const std::size_t in = input_.size() / pieces_;
    const std::size_t out = output_.size() / pieces_;
    for (std::size_t piece = cursor_++; piece < pieces_; piece = cursor_++) {
      kernel_(input_.subspan(piece * in, in), output_.subspan(piece * out, out));
    }
  }

  std::span<const In> input_;
  std::span<Out> output_;
  std::size_t pieces_;
  Kernel kernel_;
  std::deque<FunctionTask> children_;
  alignas(kPadding) std::atomic<std::size_t> cursor_{0};
};

}  // namespace conclevel::workloads
