#pragma once

#include <condition_variable>
#include <coroutine>
#include <exception>
#include <memory>
#include <mutex>
#include <variant>

#include "workloads/scheduler/scheduler.h"

namespace conclevel::workloads {

// The rest of a coroutine, as an item for a deque.
struct Continuation final : Runnable {
  void execute(Scheduler&) override { handle.resume(); }

  std::coroutine_handle<> handle;
};

template <class T>
using Outcome = std::variant<std::exception_ptr, T>;

// A value that comes later. Copies share one state: the producer calls fulfil() on its copy, and
// one consumer writes `co_await future` and then `future.value()`. Together they are the paper's
// get().
template <class T>
class Future {
  struct State {
    std::mutex mutex;
    std::condition_variable became_ready;
    bool ready = false;
    Outcome<T> outcome;
    // The coroutine that waits, if there is one, and the deque that was suspended with it.
    Continuation waiter;
    Scheduler* scheduler = nullptr;
    Deque* deque = nullptr;
  };

 public:
  // Any thread, once.
  void fulfil(Outcome<T> outcome) {
    std::unique_lock guard(state_->mutex);
    state_->outcome = std::move(outcome);
    state_->ready = true;
    Deque* suspended = state_->deque;
    guard.unlock();
    if (suspended) state_->scheduler->resume(*suspended, state_->waiter);
    state_->became_ready.notify_all();
  }

  // For a thread that is not a worker: sleeps until the value has come.
  T wait() const {
    std::unique_lock guard(state_->mutex);
    state_->became_ready.wait(guard, [this] { return state_->ready; });
    return value();
  }

  // Once it is ready. Throws what the producer threw.
  T value() const {
    if (state_->outcome.index() == 0) std::rethrow_exception(std::get<0>(state_->outcome));
    return std::get<1>(state_->outcome);
  }

  struct Awaiter {
    bool await_ready() const {
      std::lock_guard guard(state->mutex);
      return state->ready;
    }

    // Proactive stealing: the worker does not turn to the next item of its deque, but sets all of
    // the deque aside and goes stealing. Not inlined, so that no local is kept in the coroutine's
    // frame, which another worker may be running before this returns.
    template <class Promise>
    [[gnu::noinline]] void await_suspend(std::coroutine_handle<Promise> handle) const {
      const std::shared_ptr<State> shared = state;
      Scheduler& scheduler = *handle.promise().scheduler;
      std::lock_guard guard(shared->mutex);
      shared->waiter.handle = handle;
      if (shared->ready) return scheduler.push(shared->waiter);  // it came just now
      shared->scheduler = &scheduler;
      shared->deque = &scheduler.suspend();
    }

    void await_resume() const {}

    const std::shared_ptr<State>& state;
  };

  Awaiter operator co_await() const { return Awaiter{state_}; }

 private:
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace conclevel::workloads
