#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <queue>
#include <vector>

#include "workloads/scheduler/task.h"

namespace conclevel::workloads {

// Deques that no worker is running, kept where thieves will look. Locks are good enough here and
// in DequePool: they are taken for a wait that blocks, not for every task.
class Shelf {
 public:
  // Its bottom is blocked, but the rest may be stolen an item at a time.
  void add_suspended(Deque& deque);
  // Its bottom can run again, so a thief may take over all of it.
  void add_resumable(Deque& deque);

  // Null if there is none.
  Runnable* steal_from_suspended();
  Deque* take_resumable();

  bool empty() const { return size_ == 0; }

 private:
  std::mutex mutex_;
  std::queue<Deque*> suspended_;
  std::queue<Deque*> resumable_;
  std::atomic<int> size_{0};
};

// Deques are reused and never freed, so a thief may safely try one that has changed hands since it
// read the pointer. At worst it steals other work than it meant to.
class DequePool {
 public:
  Deque& take();
  void give_back(Deque& empty_deque);

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Deque>> all_;
  std::vector<Deque*> spare_;
};

}  // namespace conclevel::workloads
