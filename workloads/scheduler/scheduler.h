#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "workloads/scheduler/shelf.h"
#include "workloads/scheduler/sleepers.h"
#include "workloads/scheduler/task.h"

namespace conclevel::workloads {

// A work-stealing scheduler. A worker runs the newest item of its own deque. When that is empty it
// steals from a random victim, and when there is nothing to steal it sleeps.
//
// Tasks and waiting follow Molecular Musings, "Building a load-balanced task scheduler". Suspending
// a whole deque follows Singer, Agrawal and Lee, "Reduced I/O Latency with Futures".
class Scheduler {
 public:
  // Returns once every worker is running.
  Scheduler(int workers, bool pin);
  // All work must be finished.
  ~Scheduler();

  int size() const { return static_cast<int>(seats_.size()); }
  // 0 to size() - 1 on this scheduler's workers, and -1 on any other thread.
  int worker_index() const;

  // Any thread may call these three. A parent must not be done yet.
  void push(Runnable& item);
  void spawn(Task& task, Task* parent = nullptr);
  // A worker runs other work while it waits; any other thread sleeps.
  void wait(Task& task);

  // For a worker whose work has blocked: sets its deque aside, and gives it an empty one.
  Deque& suspend();
  // For whoever unblocks that work: puts it back at the bottom of its deque, for any worker to
  // take.
  void resume(Deque& deque, Runnable& continuation);

 private:
  friend class Task;

  // What each worker has.
  struct alignas(kPadding) Seat {
    std::atomic<Deque*> deque;
    Shelf shelf;
  };

  void work(int index);
  void shut_down();
  void finish(Task& task);

  bool run_one();
  Runnable* steal_from(Seat& victim);
  bool has_work() const;
  template <class Condition>
  bool spin_for_work_or(Condition condition) const;
  Seat& own_seat();
  int random_index() const;

  DequePool pool_;
  std::vector<Seat> seats_;
  Sleepers idle_workers_;
  Sleepers waiting_outsiders_;
  std::atomic<bool> closing_{false};
  std::vector<std::jthread> threads_;
};

}  // namespace conclevel::workloads
