#include "src/runtime/jvm/threads.h"

#include <utility>

namespace conclevel::runtime::jvm {
namespace {

constexpr size_t kMostThreads = 65536;

}  // namespace

JavaThreads::JavaThreads(VmStructs& vm, Heap& heap, const JavaStacks& stacks)
    : target_(vm.target()),
      heap_(heap),
      stacks_(stacks),
      size_(vm.size_of("JavaThread")),
      list_(vm.field({"Threads::_thread_list", "ThreadsSMRSupport::_java_thread_list"})),
      next_(vm.find({"JavaThread::_next"})),
      length_(vm.field({next_ ? "Threads::_number_of_threads" : "ThreadsList::_length"})),
      items_(next_ ? Field{} : vm.field({"ThreadsList::_threads"})),
      os_thread_(vm.field({"JavaThread::_osthread", "Thread::_osthread"})),
      os_tid_{vm.field({"OSThread::_thread_id"}).offset, 4},
      os_state_{vm.field({"OSThread::_state"}).offset, 4},
      stack_base_(vm.field({"JavaThread::_stack_base", "Thread::_stack_base"})),
      stack_size_(vm.field({"JavaThread::_stack_size", "Thread::_stack_size"})),
      state_{vm.field({"JavaThread::_thread_state"}).offset, 4},
      anchor_(vm.field({"JavaThread::_anchor"})),
      entering_(
          vm.field({"JavaThread::_current_pending_monitor", "Thread::_current_pending_monitor"})),
      waiting_(
          vm.field({"JavaThread::_current_waiting_monitor", "Thread::_current_waiting_monitor"})),
      own_object_(vm.field({"JavaThread::_threadObj"})),
      running_object_(vm.field({"JavaThread::_vthread", "JavaThread::_threadObj"})),
      owner_id_(vm.find({"JavaThread::_monitor_owner_id"})),
      objects_by_handle_(vm.type_of("JavaThread::_threadObj") == "OopHandle"),
      in_native_(vm.constant({"_thread_in_native"})),
      blocked_(vm.constant({"_thread_blocked"})),
      monitor_wait_(vm.constant({"MONITOR_WAIT"})) {
  length_.size = 4;
}

bool JavaThreads::started(const VmStructs& vm) {
  const auto count = vm.find({"Threads::_number_of_threads"});
  const auto list = vm.find({"ThreadsSMRSupport::_java_thread_list"});
  const auto length = vm.find({"ThreadsList::_length"});
  Target& target = vm.target();
  if (list && length)
    return read_field(target, read_field(target, 0, *list), {length->offset, 4}) > 1;
  return !count || read_field(target, 0, *count) > 1;  // with neither, `missing` will say so
}

std::vector<Address> JavaThreads::read_list(Address list) {
  const size_t length = std::min(read_field(target_, next_ ? 0 : list, length_), kMostThreads);
  std::vector<Address> addresses;
  if (next_) {
    for (Address at = list; at != 0 && addresses.size() < length;
         at = read_field(target_, at, *next_)) {
      addresses.push_back(at);
    }
  } else {
    const Block items(target_, read_field(target_, list, items_), length * kWord);
    for (size_t at = 0; at < items.bytes().size(); at += kWord) addresses.push_back(items[{at}]);
  }
  return addresses;
}

void JavaThreads::refresh(std::span<const KernelThread> threads) {
  const Address list = read_field(target_, 0, list_);
  std::uint64_t tids = 0;
  for (const KernelThread& thread : threads)
    tids += static_cast<std::uint64_t>(thread.tid) * thread.tid;
  const std::array now{list, read_field(target_, next_ ? 0 : list, length_), tids};
  if (std::exchange(listed_, now) == now) return;

  std::unordered_map<std::uint64_t, Pid> ours;
  for (const KernelThread& thread : threads) ours[thread.inner_tid] = thread.tid;
  const std::vector<Address> addresses = read_list(list);
  const auto inner = read_fields(target_, read_fields(target_, addresses, os_thread_), os_tid_);
  const auto bases = read_fields(target_, addresses, stack_base_);
  const auto sizes = read_fields(target_, addresses, stack_size_);
  const auto ids = owner_id_ ? read_fields(target_, addresses, *owner_id_)
                             : std::vector<std::uint64_t>(addresses.size());
  threads_.clear();
  for (size_t i = 0; i < addresses.size(); ++i) {
    const auto tid = ours.find(inner[i]);
    if (tid == ours.end()) continue;
    threads_[tid->second] = {addresses[i], tid->second, {bases[i] - sizes[i], sizes[i]}, ids[i]};
  }
  // A list that changed as it was read is read again at the next look.
  if (addresses.size() != now[1] || read_field(target_, 0, list_) != list) listed_ = {};
}

const JavaThread* JavaThreads::find(Pid tid) const {
  const auto found = threads_.find(tid);
  return found != threads_.end() ? &found->second : nullptr;
}

ThreadStatus JavaThreads::status_of(const JavaThread& thread) {
  using Where = ThreadStatus::Where;
  const Block block(target_, thread.address, size_);
  if (!block || block[stack_base_] != thread.stack.start + thread.stack.size) {
    listed_ = {};  // it has ended, and its memory is another's
    return {};
  }
  // Each state is followed by one for leaving it, in which a thread stops if the VM is paused.
  const std::uint64_t state = block[state_];
  const bool blocked = state == blocked_ || state == blocked_ + 1 || state == in_native_ + 1;
  ThreadStatus status{.where = blocked               ? Where::blocked
                               : state == in_native_ ? Where::native_code
                                                     : Where::running,
                      .anchor = stacks_.anchor_in(block, anchor_.offset),
                      .entering = block[entering_],
                      .waiting = block[waiting_],
                      .object = block[running_object_]};
  // One that has been notified must get the monitor back before wait() returns.
  if (status.waiting != 0 && status.entering == 0 &&
      read_field(target_, block[os_thread_], os_state_) == monitor_wait_) {
    status.entering = status.waiting;
  }
  return status;
}

Object JavaThreads::running_object(const ThreadStatus& status) {
  return objects_by_handle_ ? heap_.object_behind(status.object) : heap_.object_at(status.object);
}

Object JavaThreads::own_object(const JavaThread& thread) {
  return running_object({.object = read_field(target_, thread.address, own_object_)});
}

}  // namespace conclevel::runtime::jvm
