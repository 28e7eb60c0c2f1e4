#pragma once

#include <functional>
#include <map>
#include <memory>

#include "conclevel/model/generated_code.h"
#include "conclevel/model/snapshot.h"
#include "conclevel/runtime/target.h"

// Reading a runtime's own state from outside, while it runs.
namespace conclevel::runtime {

// A thread as the kernel saw it a moment ago.
struct KernelThread {
  Pid tid = 0;        // ours
  Pid inner_tid = 0;  // the process's own, as its runtime stores it
  // How often it has fallen asleep. While this stands still, so does a sleeper's stack.
  Count sleeps = 0;
  std::optional<OpenWait> wait;  // if it is asleep; without `owner` and `stack`
  Registers registers;           // the thread pointer; of a sleeper also ip, sp, fp and link
};

// What a look found of one task, or of several alike. See TaskSample, whose `look`, `call`, `word`
// and `stack` are filled in later, and so is the `age` of a thread.
struct Task {
  TaskSample sample;
  // Shared, so that a reader can keep the stack of a task that has not moved. May be null.
  std::shared_ptr<const Stack> stack;
  Place place;  // of sample.object
};

struct Look {
  std::vector<Task> tasks;
  std::map<Pid, std::string> thread_names;  // new ones, where the runtime's beat the kernel's
  double paused = 0;                        // see ProcessSlice::paused; since the look before
  std::vector<std::string> notes;           // whole sentences on what could not be read
  bool tasks_hidden = false;                // see ProcessSlice::tasks_hidden
  bool failed = false;                      // nothing could be read, so the look does not count
};

// The state of one runtime in one process. Every walk is bounded, and what fails a check is
// dropped: a name may be missing, but never wrong.
class Reader {
 public:
  // Unwinds a sleeper, through generated code too. Dear: ask once for each of its sleeps at most.
  using NativeStack = std::function<Stack(const KernelThread&)>;
  virtual ~Reader() = default;

  // Goes over the runtime's tasks. `now` is in seconds, on any steady clock. Threads that the
  // runtime does not know are left out.
  virtual Look look(double now, std::span<const KernelThread> threads,
                    const NativeStack& native_stack) = 0;
  // Null for a runtime that generates none.
  virtual GeneratedCode* generated_code() { return nullptr; }
};

}  // namespace conclevel::runtime
