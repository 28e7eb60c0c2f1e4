#include "src/capture/sleepers.h"

#include <algorithm>
#include <utility>

#include "src/capture/translate.h"

namespace conclevel {
namespace {

// Each lock with a long wait costs a read of its memory, and perhaps of two stacks.
constexpr size_t kLocksPerSlice = 256;
// How many other sleepers are unwound. A brief sleep's stack is out of date by the next slice.
constexpr size_t kLongSleepersPerSlice = 48;
constexpr size_t kBriefSleepersPerSlice = 10;

}  // namespace

Sleepers::Known& Sleepers::copied(const cl_thread& row, Inspector& inspector) {
  const auto [entry, fresh] = known_.try_emplace(static_cast<Pid>(row.tid));
  if (fresh || entry->second.sleeps != row.voluntary) {
    entry->second = {.sleeps = row.voluntary, .copy = inspector.copy_stack(registers_in(row))};
  }
  return entry->second;
}

const Sleepers::Known& Sleepers::unwound(const cl_thread& row, Inspector& inspector) {
  Known& known = copied(row, inspector);
  // A thread of io_uring's has no user stack.
  if (!known.stack && row.ip == 0) known.stack = std::make_shared<Stack>();
  if (!known.stack) {
    Inspector::Sleeper sleeper = inspector.unwind_sleeper(
        registers_in(row), std::exchange(known.copy, {}), call_in(row.syscall.call));
    known.stack = std::make_shared<Stack>(std::move(sleeper.stack));
    known.retry = sleeper.retry;
  }
  return known;
}

void Sleepers::copy_stacks(const ThreadDeltas& threads, Inspector& inspector) {
  std::erase_if(known_, [&](const auto& entry) {
    const cl_thread* row = threads.row_of(entry.first);
    return row == nullptr || row->state != CL_ASLEEP || row->voluntary != entry.second.sleeps;
  });
  std::vector<Pid> brief;
  std::vector<Pid> lasting;
  for (const auto& [tid, thread] : threads.so_far()) {
    if (thread.wait && !known_.contains(tid))
      (thread.voluntary > 0 ? brief : lasting).push_back(tid);
  }
  const auto copy_some = [&](std::vector<Pid>& tids, size_t most) {
    std::ranges::shuffle(tids, random_);
    tids.resize(std::min(tids.size(), most));
    for (const Pid tid : tids) copied(*threads.row_of(tid), inspector);
  };
  copy_some(brief, kBriefSleepersPerSlice);
  copy_some(lasting, kLongSleepersPerSlice);
}

void Sleepers::find_owners(ProcessSlice& slice, const ThreadDeltas& threads, Inspector& inspector,
                           bool with_stacks, bool shares_memory) {
  const auto owner_awaited_by = [&](const ThreadSlice& thread) {
    const Stack none;
    const Stack& stack =
        with_stacks ? *unwound(*threads.row_of(thread.tid), inspector).stack : none;
    const Pid inner = inspector.owner_of(*thread.wait, stack);
    if (inner <= 0) return 0;
    if (const Pid own = threads.from_inner(inner)) return own;
    return shares_memory && threads.from_inner(thread.tid) == thread.tid ? inner : 0;
  };
  // Once for each lock, so that a pile-up behind a deadlock cannot hide it.
  std::map<Address, Pid> owners;
  for (ThreadSlice& thread : slice.threads) {
    if (!thread.wait) continue;
    OpenWait& wait = *thread.wait;
    if (may_be_lock(wait) && !owners.contains(wait.object) && owners.size() < kLocksPerSlice) {
      const cl_thread* owner = threads.row_of(owners[wait.object] = owner_awaited_by(thread));
      if (with_stacks && owner != nullptr && owner->state == CL_ASLEEP) copied(*owner, inspector);
    }
    if (const auto known = owners.find(wait.object); known != owners.end()) {
      wait.owner = known->second;
    }
  }
}

void Sleepers::add_stacks(ProcessSlice& slice, const ThreadDeltas& threads, Inspector& inspector,
                          StackTable& stacks) {
  for (ThreadSlice& thread : slice.threads) {
    if (!thread.wait || !known_.contains(thread.tid)) continue;
    const Known& known = unwound(*threads.row_of(thread.tid), inspector);
    thread.wait->stack = stacks.add(known.stack);
    thread.wait->retry = known.retry;
  }
}

void clear_values_in_own_frames(ProcessSlice& slice, const ThreadDeltas& threads) {
  for (ThreadSlice& thread : slice.threads) {
    if (thread.wait && thread.wait->owner == 0 &&
        thread.wait->object - threads.row_of(thread.tid)->sp < CL_OWN_FRAME_BYTES) {
      thread.wait->value = 0;
    }
  }
}

}  // namespace conclevel
