#pragma once

#include "src/runtime/jvm/activities.h"
#include "src/runtime/jvm/identities.h"
#include "src/runtime/jvm/owners.h"

namespace conclevel::runtime::jvm {

// What has been read of one sleep of a Java thread.
struct Sleeper {
  Task task;
  Address monitor = 0;   // that it waits for or in; 0 if it is parked
  Address type = 0;      // the class of its object; 0 if that could not be read
  bool settled = false;  // this holds until the thread wakes

  static Sleeper unsettled(Activity activity) {
    return {.task = {.sample = {.activity = activity}}};
  }
};

// Works out what sleeping Java threads wait for, and who has that.
class Sleepers {
 public:
  Sleepers(VmStructs& vm, Metadata& metadata, Heap& heap, JavaStacks& stacks, JavaThreads& threads);

  void begin_look();
  // As it was when last read, which is at least once in each look.
  bool collecting() const { return collector_.active; }
  // Whether the objects that were read since the last call have stayed where they were.
  bool heap_held_still();

  // A thread that wakes while it is read is given as running.
  Sleeper read(const JavaThread& thread, const KernelThread& kernel,
               const Reader::NativeStack& native_stack);
  // For one that has not woken: its object may have moved, and its lock changed hands.
  void update(const JavaThread& thread, Sleeper& sleeper);

 private:
  struct KnownStack {
    SharedStack frames;
    Purpose purpose;
    Task last;  // what a thread with this stack last waited for
  };
  KnownStack& stack_of(Position anchor, const Block& copy);
  Object awaited(Address monitor, const ThreadStatus& status);
  void name_object(Sleeper& sleeper, const Object& object, const Purpose& purpose);
  bool read_object(Sleeper& sleeper, const ThreadStatus& status, const Purpose& purpose);
  bool has_run(const JavaThread& thread, const ThreadStatus& before, const Block& copy);
  bool follow(const JavaThread& thread, const Sleeper& sleeper);
  Pid owner_of(const Sleeper& sleeper, const Object& object);

  Metadata& metadata_;
  Heap& heap_;
  JavaStacks& stacks_;
  JavaThreads& threads_;
  Owners owners_;
  Identities identities_;
  Heap::Collector collector_;
  std::map<std::vector<SharedStack>, KnownStack> known_stacks_;
  size_t known_bytes_ = 0;
  // By object: who holds it in this look, and where it is since the last collection.
  std::unordered_map<Address, Pid> holders_;
  std::unordered_map<Address, Object> followed_;
  size_t follows_left_ = 0;
};

}  // namespace conclevel::runtime::jvm
