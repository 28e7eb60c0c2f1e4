#include "src/runtime/jvm/owners.h"

namespace conclevel::runtime::jvm {

Owners::Owners(VmStructs& vm, Heap& heap, const JavaThreads& threads)
    : target_(vm.target()),
      heap_(heap),
      threads_(threads),
      object_by_handle_(vm.version() >= 16),
      owner_is_id_(vm.find({"JavaThread::_monitor_owner_id"})),
      object_(vm.field({"ObjectMonitor::_object"})),
      owner_(vm.field({"ObjectMonitor::_owner"})),
      stack_locker_(vm.find({"ObjectMonitor::_stack_locker"})),
      lock_stack_(vm.find({"JavaThread::_lock_stack"})) {
  if (lock_stack_) {
    lock_stack_top_ = vm.field({"LockStack::_top"});
    lock_stack_base_ = vm.field({"LockStack::_base[0]"});
  }
}

template <typename Predicate>
Pid Owners::thread_where(Predicate holds) const {
  for (const auto& [tid, thread] : threads_.all()) {
    if (holds(thread)) return tid;
  }
  return 0;
}

Object Owners::object_of(Address monitor) {
  const Address word = read_field(target_, monitor, object_);
  return object_by_handle_ ? heap_.object_behind(word) : heap_.object_at(word);
}

// A lock that was taken without contention has no monitor. The first waiter makes one, and cannot
// name the holder in it: it leaves an address on the holder's stack, or the mark "anonymous".
Pid Owners::of_monitor(Address monitor) {
  constexpr std::uint64_t kAnonymous = 1;
  const std::uint64_t owner = read_field(target_, monitor, owner_);
  if (owner == 0) return 0;
  if (owner == kAnonymous) {
    const Address locker = stack_locker_ ? read_field(target_, monitor, *stack_locker_) : 0;
    if (locker == 0) return by_lock_stack(object_of(monitor).address);
    return thread_where([&](const JavaThread& thread) { return thread.stack.contains(locker); });
  }
  return thread_where([&](const JavaThread& thread) {
    return owner_is_id_ ? thread.owner_id == owner
                        : thread.address == owner || thread.stack.contains(owner);
  });
}

// From JDK 21 a thread may keep the objects that it has locked in a short array of its own.
Pid Owners::by_lock_stack(Address object) {
  if (!lock_stack_ || object == 0) return 0;
  if (!lock_stacks_) {
    constexpr size_t kMostEntries = 8;
    std::vector<Address> addresses;
    std::vector<Pid> tids;
    for (const auto& [tid, thread] : threads_.all()) {
      addresses.push_back(thread.address + lock_stack_->offset);
      tids.push_back(tid);
    }
    // The top is an offset from the start of the thread.
    const auto tops = read_fields(target_, addresses, lock_stack_top_);
    lock_stacks_.emplace();
    for (size_t i = 0; i < tops.size(); ++i) {
      const Address size = tops[i] - lock_stack_->offset - lock_stack_base_.offset;
      if (size == 0 || size > kMostEntries * kWord) continue;
      const Block entries(target_, addresses[i] + lock_stack_base_.offset, size);
      for (Address at = 0; at < size; at += kWord) (*lock_stacks_)[entries[{at}]] = tids[i];
    }
  }
  const auto found = lock_stacks_->find(object);
  return found != lock_stacks_->end() ? found->second : 0;
}

Pid Owners::of_lock(const Object& lock) {
  const Address owner = heap_.number(heap_.reference(lock, "exclusiveOwnerThread"), "eetop", kWord);
  if (owner == 0) return 0;
  return thread_where([&](const JavaThread& thread) { return thread.address == owner; });
}

}  // namespace conclevel::runtime::jvm
