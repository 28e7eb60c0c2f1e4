#pragma once

#include "src/runtime/cpython/locks.h"
#include "src/runtime/cpython/stacks.h"

namespace conclevel::runtime::cpython {

// Says what each thread of a known build of CPython is doing.
class Threads final : public Reader {
 public:
  Threads(Target& target, const Build& build);

  Look look(double now, std::span<const KernelThread> threads,
            const NativeStack& native_stack) override;

 private:
  // What was read of a thread. It holds for as long as the thread stays in that sleep.
  struct Seen {
    std::optional<Count> sleep;  // KernelThread::sleeps, if it holds
    bool fresh = false;          // it was read in this look
    bool named = false;
    bool show_native = false;  // its native frames say more than its Python ones
    ThreadState state;
    Walk walk;
    Task task;
    Address owner_field = 0;
    std::optional<std::vector<Address>> entered;  // read when somebody needs it
  };
  // What a look knows of the process as a whole.
  struct Moment {
    std::map<Address, Gil> gils;
    std::optional<std::multimap<Address, Pid>> entered;  // see Locks::entered_in
    std::map<Address, Pid> holders;
  };

  void read(const KernelThread& thread, Moment& moment, Seen& seen);
  bool read_frames(const KernelThread& thread, const Moment& moment, Seen& seen);
  void explain_running(Seen& seen);
  void explain_sleep(const KernelThread& thread, Moment& moment, Seen& seen);
  bool stands_still(const Seen& seen);
  void add_native_call(const KernelThread& thread, const NativeStack& native_stack, Seen& seen);
  bool find_python_wait(const KernelThread& thread, Seen& seen);
  bool may_be_in_old_sleep(const OpenWait& wait, const Walk& walk);
  Place place_of(const Seen& seen, std::string kind, std::string_view name);
  std::optional<std::string> thread_name(const Walk& walk);
  Task task_of(const Seen& seen, Moment& moment);
  Pid holder_of(const Seen& waiter, Moment& moment);
  void forget_old(double now);

  Objects objects_;
  ThreadStates states_;
  Walker walker_;
  Locks locks_;
  Stacks stacks_;
  std::unordered_map<Pid, Seen> seen_;
  std::unordered_map<Address, std::string> variable_names_;
  double forgotten_ = 0;
};

}  // namespace conclevel::runtime::cpython
