#pragma once

#include "src/runtime/cpython/walker.h"

// The locks and queues that are written in C, and so have no frames of their own.
namespace conclevel::runtime::cpython {

struct NativeWait {
  Activity activity = Activity::lock;
  Address object = 0;
  std::string kind;
  Address owner_field = 0;  // where it keeps its holder's pthread_t; 0 if it does not
};

class Locks {
 public:
  explicit Locks(Objects& objects) : objects_(objects) {}

  // What a thread that sleeps on a futex word waits for. Empty if it is nothing of Python's.
  std::optional<NativeWait> awaited_by(const KernelThread& thread, const ThreadState& state);
  // The lock that a running thread is taking or has just used, where that can be seen.
  std::optional<NativeWait> approached_in(const Walk& walk);
  // The objects whose `with` statements a thread is inside. A plain Lock records no holder, and
  // this stands in for one.
  std::vector<Address> entered_in(const Walk& walk);
  // Whether a thread has let go of a lock that it entered, to wait on a Condition made from it.
  bool lent_to_condition(const Walk& walk, Address lock);
  // Objects are freed, so call this now and then.
  void forget() { by_word_.clear(); }

 private:
  std::optional<NativeWait> parked_at(Address address, const ThreadState& state);
  std::optional<NativeWait> with_semaphore(Address object, Address semaphore);
  Address search_stack(Address stack_pointer, Address semaphore);

  Objects& objects_;
  std::unordered_map<Address, Address> by_word_;
};

// The variable that a waiter knows an object by: "cache_lock", "Cart._lock", or "_lock in logging"
// for a library's. Empty if it is neither a global nor an attribute of `self`.
std::string variable_name(Objects& objects, const Walk& walk, Address object);

}  // namespace conclevel::runtime::cpython
