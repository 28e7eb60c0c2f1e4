#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <queue>

namespace conclevel::workloads {

// The heart of an ordinary thread pool: a queue, a mutex and a condition variable.
struct TaskQueue {
  using Seed = std::uint64_t;

  void push(Seed task) {
    {
      std::lock_guard guard(lock);
      tasks.push(task);
    }
    has_work.notify_one();
  }

  // Sleeps until there is a task. Nothing, once the queue is closed.
  std::optional<Seed> pop() {
    std::unique_lock guard(lock);
    while (tasks.empty() && !closed) {
      has_work.wait(guard);  // site: idle-pool
    }
    if (closed) return std::nullopt;
    const Seed task = tasks.front();
    tasks.pop();
    return task;
  }

  void close() {
    {
      std::lock_guard guard(lock);
      closed = true;
    }
    has_work.notify_all();
  }

  std::mutex lock;
  std::condition_variable has_work;
  std::queue<Seed> tasks;
  bool closed = false;
};

}  // namespace conclevel::workloads
