#pragma once

#include <functional>
#include <utility>

#include "workloads/scheduler/task.h"

namespace conclevel::workloads {

class FunctionTask final : public Task {
 public:
  explicit FunctionTask(std::function<void()> function) : function_(std::move(function)) {}

 private:
  void run(Scheduler&) override { function_(); }

  std::function<void()> function_;
};

}  // namespace conclevel::workloads
