#pragma once

#include <unordered_map>

#include "conclevel/runtime/reader.h"
#include "src/runtime/jvm/heap.h"
#include "src/runtime/jvm/java_stacks.h"

namespace conclevel::runtime::jvm {

struct JavaThread {
  Address address = 0;
  Pid tid = 0;  // ours
  Extent stack;
  std::uint64_t owner_id = 0;  // what its monitors call it, from JDK 24
};

// What the VM says that a thread is doing.
struct ThreadStatus {
  enum class Where : std::uint8_t { running, native_code, blocked };
  Where where = Where::running;
  Position anchor;
  Address entering = 0;  // the monitor that it is blocked on
  Address waiting = 0;   // the monitor in whose wait() it is
  Address object = 0;    // its java.lang.Thread, or a handle of that

  bool same_wait(const ThreadStatus& other) const {
    return where == other.where && anchor.sp == other.anchor.sp && anchor.fp == other.anchor.fp &&
           entering == other.entering && waiting == other.waiting;
  }
};

// The VM's list of Java threads.
class JavaThreads {
 public:
  JavaThreads(VmStructs& vm, Heap& heap, const JavaStacks& stacks);

  // Whether the VM has got as far as starting a second thread. By then it has set up all else.
  static bool started(const VmStructs& vm);

  // Reads the list again if threads have come or gone.
  void refresh(std::span<const KernelThread> threads);
  // Null for a thread that runs no Java code, such as a collector's.
  const JavaThread* find(Pid tid) const;
  const std::unordered_map<Pid, JavaThread>& all() const { return threads_; }

  ThreadStatus status_of(const JavaThread& thread);
  // The java.lang.Thread; for a carrier, the virtual thread that it runs.
  Object running_object(const ThreadStatus& status);
  Object own_object(const JavaThread& thread);

 private:
  std::vector<Address> read_list(Address list);

  Target& target_;
  Heap& heap_;
  const JavaStacks& stacks_;
  size_t size_;
  Field list_;
  std::optional<Field> next_;  // in JDK 11 and 12 the list is a chain
  Field length_, items_;
  Field os_thread_, os_tid_, os_state_, stack_base_, stack_size_, state_, anchor_;
  Field entering_, waiting_, own_object_, running_object_;
  std::optional<Field> owner_id_;
  bool objects_by_handle_;
  std::uint64_t in_native_, blocked_, monitor_wait_;

  std::array<std::uint64_t, 3> listed_{};  // what tells that the list has changed
  std::unordered_map<Pid, JavaThread> threads_;
};

}  // namespace conclevel::runtime::jvm
