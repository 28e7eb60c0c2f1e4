#include "src/runtime/cpython/states.h"

#include <algorithm>

namespace conclevel::runtime::cpython {
namespace {

constexpr size_t kMostInterpreters = 64;
constexpr size_t kMostStatesPerThread = 4;
constexpr size_t kSpareStates = 1024;  // of threads that have just begun or ended

// Two condition variables and two mutexes follow the fields. A mutex is longer on arm64.
constexpr Address kGilBytes = kHostArch == Arch::arm64 ? 224 : 208;
// A pthread_t is the thread pointer on x86-64, and a little below it on arm64.
constexpr Address kPthreadBytes = 4096;

}  // namespace

std::optional<Gil> gil_at(const Objects& objects, Address gil) {
  struct Fields {
    std::uint64_t interval_us;
    Address last_holder;
    std::int32_t locked;
    Count switches;
  };
  constexpr std::uint64_t kLongestInterval = std::uint64_t{1} << 40;
  // A free-threaded build can turn its GIL on, and has a flag for that first.
  const auto fields =
      objects.target().value_at<Fields>(gil + (objects.layout().free_threaded ? 8 : 0));
  if (!fields || fields->interval_us > kLongestInterval || fields->last_holder % 8 != 0 ||
      (fields->locked != 0 && fields->locked != 1)) {
    return std::nullopt;
  }
  return Gil{fields->locked == 1 ? fields->last_holder : 0, fields->switches};
}

bool is_word_of_gil(Address gil, Address word) {
  return gil != 0 && word - gil < kGilBytes;
}

bool ThreadStates::update(std::span<const KernelThread> threads) {
  const Layout& layout = objects_.layout();
  std::vector<Address> interpreters;
  std::vector<Address> signs;
  for (Address at = objects_.word(runtime_ + layout.interpreters);
       at != 0 && interpreters.size() < kMostInterpreters;
       at = objects_.word(at + layout.interpreter.next)) {
    interpreters.push_back(at);
    // A new state goes to the head, and learns its thread only when that starts.
    const Address head = objects_.word(at + layout.interpreter.threads);
    signs.insert(signs.end(), {at, head, objects_.word(head + layout.thread.thread_id)});
  }
  for (const KernelThread& thread : threads) signs.push_back(thread.tid);
  if (signs != signs_) {
    signs_ = std::move(signs);
    list(interpreters, threads);
  }
  return !interpreters.empty();
}

void ThreadStates::list(std::span<const Address> interpreters,
                        std::span<const KernelThread> threads) {
  const Layout& layout = objects_.layout();
  by_thread_pointer_.clear();
  by_state_.clear();
  by_tid_.clear();
  gils_.clear();
  lacks_gil_ = false;
  for (const KernelThread& thread : threads) {
    by_thread_pointer_[thread.registers.thread_pointer] = thread.tid;
  }
  size_t left = 2 * threads.size() + kSpareStates;
  for (const Address interpreter : interpreters) {
    Address gil =
        layout.minor >= 12 ? objects_.word(interpreter + layout.gil) : runtime_ + layout.gil;
    if (!gil_at(objects_, gil)) gil = 0;
    lacks_gil_ |= gil == 0;
    if (gil != 0 && std::ranges::count(gils_, gil) == 0) gils_.push_back(gil);
    for (Address at = objects_.word(interpreter + layout.interpreter.threads);
         at != 0 && left > 0 && !by_state_.contains(at);
         at = objects_.word(at + layout.thread.next), --left) {
      const Address pthread = objects_.word(at + layout.thread.thread_id);
      const Pid tid = by_state_[at] = thread_of_pthread(pthread);
      if (tid != 0 && by_tid_[tid].size() < kMostStatesPerThread) {
        by_tid_[tid].push_back({at, pthread, gil});
      }
    }
  }
}

std::span<const ThreadState> ThreadStates::of(Pid tid) const {
  const auto found = by_tid_.find(tid);
  return found != by_tid_.end() ? found->second : std::span<const ThreadState>();
}

Pid ThreadStates::thread_of_state(Address state) const {
  const auto found = by_state_.find(state);
  return found != by_state_.end() ? found->second : 0;
}

Pid ThreadStates::thread_of_pthread(Address pthread) const {
  const auto above = by_thread_pointer_.lower_bound(pthread);
  const bool found =
      pthread != 0 && above != by_thread_pointer_.end() && above->first - pthread < kPthreadBytes;
  return found ? above->second : 0;
}

}  // namespace conclevel::runtime::cpython
