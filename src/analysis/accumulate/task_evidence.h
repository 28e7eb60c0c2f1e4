#pragma once

#include "src/analysis/accumulate/stack_store.h"

// What the looks at a runtime's tasks add up to. Looks come more often while they find waits, so
// each stands for its part of its slice: seconds over a process's `looked_seconds` are a mean
// number of tasks.
namespace conclevel {

// Something that tasks wait for, as their runtime knows it.
struct TaskObjectKey {
  Pid pid = 0;
  Activity activity = Activity::unknown;
  Address object = 0;

  auto operator<=>(const TaskObjectKey&) const = default;
};

struct SightingKey {
  TaskObjectKey on;
  std::optional<size_t> stack;

  auto operator<=>(const SightingKey&) const = default;
};

// Tasks seen doing one thing at one place.
struct Sighting {
  double tasks = 0;  // summed over looks
  double fair = 0;   // those among them that wait in a fair queue
  double seconds = 0;
  double goroutine_seconds = 0;
  double dormant_seconds = 0;  // of goroutines that have not moved for long
  double turns = 0;
  std::uint32_t capacity = 0;
  double longest = 0;
};

// The wait that a task was in at the last look.
struct TaskWait {
  TaskObjectKey on;
  TaskId task = 0;
  Pid owner = 0;
  bool timed = false;
  double age = 0;
  std::optional<size_t> stack;
};

// A lock of the runtime, over the looks that found it waited for.
struct TaskLock {
  double looks = 0;
  double seconds = 0;  // that those stand for
  // What its owner was doing, where the runtime names one.
  double owner_seen = 0;
  double owner_blocked = 0;
  Call owner_call = Call::none;
  StackWeights owner_blocked_at;
  StackWeights owner_working_at;
  std::set<Pid> owners;
  // At the last look that found it waited for.
  double last_look = 0;
  double waiters = 0;
  TaskWait oldest;
  double unmoved_since = 0;  // no goroutine has been seen to get it since, in Evidence::seconds
};

// The goroutines that wait to send on one channel, or for a permit of one pool, since the look that
// first found the longest waiter there.
struct TaskQueue {
  TaskWait oldest;
  double first_waiters = 0;
  double waiters = 0;
  double turns = 0;  // that they have had, in arriving or in getting through
  double last_look = 0;
};

}  // namespace conclevel
