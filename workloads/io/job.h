#pragma once

#include <coroutine>
#include <exception>
#include <utility>

#include "workloads/io/future.h"

namespace conclevel::workloads {

// A coroutine that runs on a scheduler. Calling it starts nothing; one of these does:
//
//   Future<int> future = co_await job();           // in another job: fork
//   Future<int> future = job().start(scheduler);   // anywhere else
//
// Once started, it frees itself when it ends.
template <class T>
class [[nodiscard]] Job {
 public:
  struct promise_type {
    Job get_return_object() {
      beginning.handle = std::coroutine_handle<promise_type>::from_promise(*this);
      return Job(*this);
    }
    std::suspend_always initial_suspend() { return {}; }
    void return_value(T value) { outcome = std::move(value); }
    void unhandled_exception() { outcome = std::current_exception(); }
    // Only now, so that the job's locals are gone by the time that anyone sees it finished.
    std::suspend_never final_suspend() noexcept {
      future.fulfil(std::move(outcome));
      return {};
    }

    Scheduler* scheduler = nullptr;
    Continuation beginning;
    Continuation after_fork;
    Outcome<T> outcome;
    Future<T> future;
  };

  Job(Job&& other) noexcept
      : unstarted_(std::exchange(other.unstarted_, nullptr)), future_(std::move(other.future_)) {}
  ~Job() {
    if (unstarted_) unstarted_->beginning.handle.destroy();
  }

  Future<T> start(Scheduler& scheduler) && {
    scheduler.push(release(scheduler));
    return future_;
  }

  // A fork works as in Cilk: this worker goes on with the child, and it is the rest of the parent
  // that thieves can take. A deque thus holds the ancestors of the running job, like a call stack.
  bool await_ready() const { return false; }

  template <class Parent>
  [[gnu::noinline]] void await_suspend(std::coroutine_handle<Parent> parent) {
    Scheduler& scheduler = *parent.promise().scheduler;
    Continuation& child = release(scheduler);
    parent.promise().after_fork.handle = parent;
    // From here on the parent may be running elsewhere, and this object may be gone.
    scheduler.push(parent.promise().after_fork);
    scheduler.push(child);
  }

  Future<T> await_resume() const { return future_; }

 private:
  explicit Job(promise_type& promise) : unstarted_(&promise), future_(promise.future) {}

  Continuation& release(Scheduler& scheduler) {
    unstarted_->scheduler = &scheduler;
    return std::exchange(unstarted_, nullptr)->beginning;
  }

  promise_type* unstarted_;
  Future<T> future_;
};

}  // namespace conclevel::workloads
