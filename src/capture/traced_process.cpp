#include "src/capture/traced_process.h"

#include <algorithm>
#include <utility>

#include "src/capture/translate.h"
#include "src/capture/windows.h"

namespace conclevel {
namespace {

// Out of focus, a process's files are opened only once it has this many samples in a slice, and
// closed after this many slices without a use. Most processes on a machine never cost anything.
constexpr int kSamplesWorthDecoding = 4;
constexpr int kSlicesBeforeClosing = 40;
// Each lock with a long wait costs a read of its memory, and in focus of two stacks.
constexpr size_t kLocksPerSlice = 256;
// How many other sleepers are unwound. A brief sleep's stack is out of date by the next slice.
constexpr size_t kLongSleepersPerSlice = 48;
constexpr size_t kBriefSleepersPerSlice = 10;
constexpr int kSlicesPerQuotaCheck = 40;

double seconds_of(Count ns) {
  return seconds_between(0, ns);
}

SleepTally sleep_tally(const cl_tally& tally) {
  const auto& key = tally.key.is;
  const cl_sleep_totals& totals = tally.of.sleeps;
  SleepTally sleep{.tid = static_cast<Pid>(key.tid),
                   .call = call_in(key.call),
                   .object = key.object,
                   .op = futex_op_in(key.op),
                   .waker = std::max(key.other, -1),
                   .count = tally.count,
                   .lock_like = totals.lock_like,
                   .seconds = seconds_of(totals.ns),
                   .longest = seconds_of(totals.longest_ns),
                   .waker_asleep = seconds_of(totals.waker_asleep_ns),
                   .waker_call = call_in(totals.waker_call),
                   .together = totals.together,
                   .waker_process = key.other < -1 ? -1 - key.other : 0};
  std::ranges::copy(totals.histogram, sleep.histogram.begin());
  return sleep;
}

}  // namespace

TracedProcess::TracedProcess(Pid pid, Options options) : pid_(pid), options_(options) {}

Inspector& TracedProcess::inspector() {
  if (!inspector_) inspector_ = std::make_unique<Inspector>(pid_, options_.image);
  slices_unused_ = 0;
  return *inspector_;
}

void TracedProcess::add_thread(const cl_thread& row, const SliceTimes& times) {
  born_ = row.process_born_ns;
  if (row.tid == row.pid || name_.empty()) name_ = name_in(row);
  // An exiting thread's exit record has the last word, and may already have come.
  const bool listed = row.kind != CL_EXIT;
  listed_ |= listed;
  gone_ |= row.live_threads == 0;
  if (listed && row.state == CL_EXITING) return;
  if (listed) narrow_ = row.narrow != 0;
  slice_.cpus = std::max(slice_.cpus, static_cast<int>(row.cpus));
  if (row.parent != 0) slice_.parent = static_cast<Pid>(row.parent);
  ledger_.enter(row, times);
}

void TracedProcess::add_tally(const cl_tally& tally) {
  const auto& key = tally.key.is;
  const auto tid = static_cast<Pid>(key.tid);
  if (key.kind == CL_CALLS) {
    const cl_call_totals& totals = tally.of.calls;
    slice_.calls.push_back({tid, call_in(key.call), key.object, futex_op_in(key.op), tally.count,
                            totals.fruitless, totals.timed_out, totals.woken, totals.lock_like,
                            seconds_of(totals.ns)});
  } else if (key.kind == CL_SLEEPS) {
    slice_.sleeps.push_back(sleep_tally(tally));
  } else if (key.kind == CL_PREEMPTIONS) {
    slice_.switches.push_back({tid, key.call == CL_YIELD, key.other, tally.count});
  } else if (key.kind == CL_TASKS) {
    const cl_task_totals& totals = tally.of.tasks;
    slice_.events.forks += totals.forks;
    slice_.events.threads += totals.threads;
    slice_.events.exits += totals.exits;
    slice_.events.execs += totals.execs;
    slice_.events.renames += totals.renames;
    ledger_.add_brief(totals);
  }
}

void TracedProcess::add_position(const cl_position& at, std::span<const std::uint8_t> stack,
                                 double time) {
  if (at.kind == CL_SAMPLE) return add_sample(at, stack, time);
  if (narrow_) return;
  slice_.object_stacks.push_back({static_cast<Pid>(at.tid), stack_role_in(at.role),
                                  call_in(at.syscall.call), at.syscall.object,
                                  stacks_.add(inspector().unwind(at.registers, stack))});
}

void TracedProcess::add_sample(const cl_position& at, std::span<const std::uint8_t> stack,
                               double time) {
  Sample& sample = slice_.samples.emplace_back(Sample{.time = time,
                                                      .tid = static_cast<Pid>(at.tid),
                                                      .cpu = at.cpu,
                                                      .kernel = at.in_kernel != 0,
                                                      .call = call_in(at.syscall.call),
                                                      .object = at.syscall.object});
  if (narrow_) return;
  returns_.attribute(at.registers, sample);
  if (!sample.kernel) {
    if (!inspector_ && !options_.in_focus && ++recent_samples_ < kSamplesWorthDecoding) return;
    const Decoded decoded = inspector().decode(at.registers);
    sample.access = decoded.access;
    sample.object = decoded.address;
    sample.size = decoded.size;
    sample.code = decoded.code;
    undecoded_ += decoded.access == Access::unknown;
  }
  if (!stack.empty()) {
    sample.stack = stacks_.add(inspector().unwind(at.registers, stack, sample.code));
  }
}

void TracedProcess::note_exec() {
  // Addresses from the old program mean nothing in the new one.
  for (Sample& sample : slice_.samples) sample.object = sample.code = 0;
  inspector_.reset();
  returns_ = {};
  looks_ = {};
  sleeper_stacks_.clear();
  if (options_.in_focus) open_files();
}

const std::shared_ptr<const Stack>& TracedProcess::stack_of_sleeper(Pid tid) {
  const cl_thread& row = *ledger_.row_of(tid);
  auto& [sleeps, stack, retry] = sleeper_stacks_[tid];
  if (!stack || sleeps != row.voluntary) {
    auto sleeper = inspector().inspect_sleeper(registers_in(row), call_in(row.syscall.call));
    stack = std::make_shared<Stack>(std::move(sleeper.stack));
    retry = sleeper.retry;
  }
  sleeps = row.voluntary;
  return stack;
}

// A stack that has been read holds until its thread wakes, so in time every long sleeper has one.
void TracedProcess::add_sleepers_stacks() {
  std::erase_if(sleeper_stacks_, [&](const auto& entry) {
    const cl_thread* row = ledger_.row_of(entry.first);
    return row == nullptr || row->state != CL_ASLEEP || row->voluntary != entry.second.sleeps;
  });
  std::vector<ThreadSlice*> sleepers;
  for (ThreadSlice& thread : slice_.threads) {
    if (thread.wait) sleepers.push_back(&thread);
  }
  std::ranges::shuffle(sleepers, random_);
  size_t long_left = kLongSleepersPerSlice;
  size_t brief_left = kBriefSleepersPerSlice;
  for (ThreadSlice* thread : sleepers) {
    if (!sleeper_stacks_.contains(thread->tid)) {
      size_t& left = thread->voluntary == 0 ? long_left : brief_left;
      if (left == 0) continue;
      --left;
    }
    thread->wait->stack = stacks_.add(stack_of_sleeper(thread->tid));
    thread->wait->retry = sleeper_stacks_[thread->tid].retry;
  }
}

Pid TracedProcess::owner_awaited_by(const ThreadSlice& thread) {
  const Stack& stack = options_.in_focus ? *stack_of_sleeper(thread.tid) : Stack{};
  const Pid inner = inspector().owner_of(*thread.wait, stack);
  if (inner <= 0) return 0;
  if (const Pid own = ledger_.from_inner(inner)) return own;
  // A mutex in shared memory may be held by another process of the report.
  return options_.shares_memory && ledger_.from_inner(thread.tid) == thread.tid ? inner : 0;
}

void TracedProcess::inspect_sleepers() {
  // Once for each lock, so that a pile-up behind a deadlock cannot hide it.
  std::map<Address, Pid> owners;
  for (ThreadSlice& thread : slice_.threads) {
    if (!thread.wait) continue;
    OpenWait& wait = *thread.wait;
    if (may_be_lock(wait) && !owners.contains(wait.object) && owners.size() < kLocksPerSlice) {
      const Pid owner = owners[wait.object] = owner_awaited_by(thread);
      const cl_thread* row = ledger_.row_of(owner);
      if (options_.in_focus && row != nullptr && row->state == CL_ASLEEP) stack_of_sleeper(owner);
    }
    if (const auto known = owners.find(wait.object); known != owners.end())
      wait.owner = known->second;
    const bool in_own_frame = wait.object - ledger_.row_of(thread.tid)->sp < CL_OWN_FRAME_BYTES;
    if (in_own_frame && wait.owner == 0) wait.value = 0;
  }
  if (options_.in_focus) add_sleepers_stacks();
}

void TracedProcess::add_names() {
  inspect_sleepers();
  slice_.names = objects_to_name(slice_, options_.in_focus);
  for (NamedObject& object : slice_.names) object.place = name_object(object, inspector());
  if (!inspector_) return;
  if (options_.in_focus) place_samples(slice_, *inspector_, stacks_);
  if (options_.shares_memory) unify_shared(slice_, *inspector_);
  looks_.finish(slice_);
  for (const runtime::Runtime* runtime : inspector_->runtimes()) {
    slice_.runtimes.emplace_back(runtime->name);
  }
  if (!slice_.samples.empty() || !slice_.names.empty()) {
    std::ranges::move(inspector_->image().take_notes(), std::back_inserter(slice_.notes));
  }
  if (!slice_.samples.empty()) inspector_->keep_current();
  if (!options_.in_focus && ++slices_unused_ > kSlicesBeforeClosing) inspector_.reset();
}

void TracedProcess::add_quota() {
  if (quota_) {
    const double before =
        std::exchange(throttled_, throttled_seconds(*quota_).value_or(throttled_));
    slice_.quota = Quota{quota_->cgroup, quota_->cpus, std::max(0.0, throttled_ - before)};
  }
  const bool busy = options_.in_focus || slice_.samples.size() >= kSamplesWorthDecoding;
  if (!busy || --slices_to_quota_check_ > 0) return;
  slices_to_quota_check_ = kSlicesPerQuotaCheck;
  quota_ = cpu_quota_of(pid_);
  if (quota_) throttled_ = throttled_seconds(*quota_).value_or(0);
}

ProcessSlice TracedProcess::take(Losses& lost) {
  slice_.pid = pid_;
  slice_.born = born_;
  slice_.name = name_;
  slice_.narrow = narrow_;
  slice_.exited = !std::exchange(listed_, false) || gone_;
  slice_.threads = ledger_.take();
  if (!narrow_) add_names();
  add_quota();
  slice_.stacks = stacks_.take();
  lost.undecoded += std::exchange(undecoded_, 0);
  recent_samples_ = 0;
  return std::exchange(slice_, {});
}

}  // namespace conclevel
