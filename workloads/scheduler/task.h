#pragma once

#include <atomic>

#include "workloads/scheduler/deque.h"

namespace conclevel::workloads {

class Scheduler;

// What the deques hold. The scheduler does not own it, and does not touch it again once execute()
// has begun, so it may destroy itself.
class Runnable {
 public:
  virtual ~Runnable() = default;
  virtual void execute(Scheduler& scheduler) = 0;
};

using Deque = StealingDeque<Runnable>;

// Work that can be waited for. A task is done when it has run and all its children are done. It is
// spawned once, must live until it is done, and must not throw.
class Task : public Runnable {
 public:
  bool done() const { return (state_ & ~kAwaited) == 0; }

 protected:
  virtual void run(Scheduler& scheduler) = 0;

 private:
  friend class Scheduler;
  void execute(Scheduler& scheduler) final;

  // The number of unfinished parts, which are the task's own run() and its children, and a flag
  // for whether anyone sleeps until it is done. They share a word so that the last thread to
  // finish learns both at once: a moment later the task may be gone.
  static constexpr unsigned kAwaited = 1U << 31;
  std::atomic<unsigned> state_{1};
  Task* parent_ = nullptr;
};

}  // namespace conclevel::workloads
