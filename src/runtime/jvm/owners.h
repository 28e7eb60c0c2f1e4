#pragma once

#include "src/runtime/jvm/threads.h"

namespace conclevel::runtime::jvm {

// Who holds a monitor or a java.util.concurrent lock. Each answer is our tid, or 0 if nobody does,
// or readers do, or a virtual thread.
class Owners {
 public:
  Owners(VmStructs& vm, Heap& heap, const JavaThreads& threads);

  // Forgets what it has read for the look before.
  void begin_look() { lock_stacks_.reset(); }

  // The object that a monitor belongs to.
  Object object_of(Address monitor);
  // Where threads write to take it.
  Address owner_word(Address monitor) const { return monitor + owner_.offset; }
  Pid of_monitor(Address monitor);
  // `lock` is what a thread is parked on.
  Pid of_lock(const Object& lock);

 private:
  template <typename Predicate>
  Pid thread_where(Predicate holds) const;
  Pid by_lock_stack(Address object);

  Target& target_;
  Heap& heap_;
  const JavaThreads& threads_;
  bool object_by_handle_;
  bool owner_is_id_;
  Field object_, owner_;
  std::optional<Field> stack_locker_, lock_stack_;
  Field lock_stack_top_, lock_stack_base_;
  std::optional<std::map<Address, Pid>> lock_stacks_;  // by object
};

}  // namespace conclevel::runtime::jvm
