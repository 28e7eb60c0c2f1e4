#pragma once

#include "src/analysis/waits/cache_lines.h"

namespace conclevel {

// Why a wait has its role.
enum class Reason {
  call,             // its system call says so
  runtime,          // its runtime knows the code or the object
  lock_in_use,      // it waits as a mutex does, and a second witness agrees
  lock_value_only,  // it waits as a mutex does, and nothing else says so
  glimpsed,         // too few looks saw it to tell a habit from one odd moment
  rapid_turns,      // its threads hand it to each other at great speed
  turns,            // its threads hand it to each other, in step with a holder's work or sleep
  meetings,         // its threads wake each other, and nothing says what for
  broadcast,        // one of its threads wakes all the others
  shared_io,        // one of its threads does I/O for all
  leader,           // it only chooses which idle thread waits for the next request
  scheduler,        // its threads also wait for events, and wake each other to share work out
  full_queue,
  busy_stage,  // the thread that ends it is never idle
  retries,
  paused,
  no_work,  // nothing suggests that anybody holds it
};

// What those who hold a lock, or one of a pool, do meanwhile.
struct Holders {
  double blocked_share = 0;   // of the time that it has waiters
  double blocked = 0;         // the mean number asleep
  double at_later_lines = 0;  // the mean number in the acquiring function, past the wait
  bool working = false;       // they want a CPU for enough of the time to explain the waits
  Call call = Call::none;     // what they sleep in most
  double sleeps_inside = 0;   // how often those fell asleep, in the whole trace
  double wakers_inside = 0;   // the share of its wakes by threads that are seen past the wait
  double on_io_inside = 0;    // of `at_later_lines`, those that wait for I/O
  std::vector<Frame>
      section;  // the acquiring function's busiest line past the wait, after its callee
  StackWeights blocked_at;
  StackWeights working_at;
  std::vector<Pid> threads;
};

// What a runtime says of a group's waits.
struct TaskWaits {
  Activity activity = Activity::unknown;
  std::map<Address, double> objects;  // the mean number of waiters on each
  double goroutine_seconds = 0;       // threads' waits are in the group's total
  double dormant_seconds = 0;         // of those
  double turns = 0;
  double sightings = 0;
  double fair_sightings = 0;
  std::uint32_t capacity = 0;
  double longest = 0;
  const TaskLock* lock = nullptr;
};

// One thing that tasks wait on, and how they behave on it.
struct WaitGroup {
  ObjectKey key;                   // the busiest member, or the runtime's own object
  std::vector<ObjectKey> members;  // futex words or descriptors
  WaitObject total;
  std::optional<TaskWaits> tasks;
  StackWeights where;  // seconds of waiting
  CellSet cells;       // the samples on its own memory
  const runtime::KnownWait* known = nullptr;
  const runtime::Scheduler* scheduler = nullptr;  // whose worker sleeps here, inside a task
  bool per_waiter = false;                        // each waiter has a word or descriptor of its own
  bool scattered = false;  // many minor words, which have only their insignificance in common
  bool retries = false;    // see OpenWait::retry
  // Of its sleep, that on words which serve other waits too, as where a runtime parks threads.
  double on_shared_words = 0;

  double run_between_sleeps = 0;  // CPU time, for the threads that sleep here
  bool switches_rapidly = false;  // its threads wake each other often, and do little in between
  // How long a thread may have had it to itself only because a hypervisor kept the others away.
  double left_alone = 0;
  Holders holders;
  Role role = Role::unknown;
  Reason reason = Reason::call;

  double goroutine_seconds() const { return tasks ? tasks->goroutine_seconds : 0; }
  double seconds() const { return total.all.asleep + goroutine_seconds(); }
  // An interpreter's global lock, which its waiters demand by timing out.
  bool is_interpreter_lock() const { return known != nullptr && known->waits_by_timeout; }
  // A thread that only wakes others is no sleeper.
  bool has_sleeper(Pid tid) const;
  // How often a task got through it, as far as that was seen.
  double handovers() const;
  // It waits as a three-state or priority-inheritance mutex does.
  bool mutex_like() const;
  // Descriptors carry data and events; only these are ever used as locks.
  bool can_be_lock() const;
  // The share of its wakes that come from threads which also wait: high on a lock, and low on a
  // work queue.
  double share_woken_by_waiters() const;
  bool wakers_also_wait() const;
  double woken_per_wake() const;
  bool broadcasts() const;
  // The stacks of those who wait, or failing that of those who call.
  const StackWeights& paying_stacks() const;
};

}  // namespace conclevel
