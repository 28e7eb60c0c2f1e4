#pragma once

#include "conclevel/runtime/reader.h"
#include "src/runtime/cpython/objects.h"

// The interpreters of a process: their threads and their GILs.
namespace conclevel::runtime::cpython {

// A PyThreadState.
struct ThreadState {
  Address address = 0;
  Address pthread = 0;  // what threading.get_ident() gives
  Address gil = 0;      // of its interpreter; 0 if that failed its checks
};

struct Gil {
  Address holder = 0;  // a thread state; 0 while it is free
  Count switches = 0;

  bool operator==(const Gil&) const = default;
};
// Empty if what is there cannot be a GIL.
std::optional<Gil> gil_at(const Objects& objects, Address gil);
// Whether a futex word is one of a GIL's own.
bool is_word_of_gil(Address gil, Address word);

// Which thread states belong to which of the kernel's threads. They are matched by pthread_t, since
// the kernel's id is missing before 3.11, and out of date after a fork in some releases.
class ThreadStates {
 public:
  ThreadStates(const Objects& objects, Address runtime) : objects_(objects), runtime_(runtime) {}

  // Lists them again if anything suggests a change. False if there is no interpreter.
  bool update(std::span<const KernelThread> threads);
  // Makes the next update list them.
  void invalidate() { signs_.clear(); }

  // A thread has a state in each interpreter that it has entered, the newest first.
  std::span<const ThreadState> of(Pid tid) const;
  const std::vector<Address>& gils() const { return gils_; }
  bool lacks_gil() const { return lacks_gil_; }
  // 0 if there is no such thread.
  Pid thread_of_state(Address state) const;
  Pid thread_of_pthread(Address pthread) const;

 private:
  void list(std::span<const Address> interpreters, std::span<const KernelThread> threads);

  const Objects& objects_;
  Address runtime_;
  std::vector<Address> signs_;  // the heads of the lists and the threads' ids, when last listed
  std::map<Address, Pid> by_thread_pointer_;
  std::unordered_map<Address, Pid> by_state_;
  std::unordered_map<Pid, std::vector<ThreadState>> by_tid_;
  std::vector<Address> gils_;
  bool lacks_gil_ = false;
};

}  // namespace conclevel::runtime::cpython
