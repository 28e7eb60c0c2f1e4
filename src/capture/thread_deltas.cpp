#include "src/capture/thread_deltas.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "src/capture/translate.h"

namespace conclevel {
namespace {

// A listing can skip a thread while others come and go. One missing for longer has exited, and the
// record of that was lost.
constexpr int kListingsToMiss = 2;
// Run time is brought up to date only at a tick, so a short stretch without any proves nothing.
constexpr std::uint64_t kLongestTickNs = 10'000'000;

Count growth(Count before, Count after) {
  return after > before ? after - before : 0;
}

ThreadState state_in(const cl_thread& row) {
  if (row.kind == CL_EXIT) return ThreadState::exited;
  if (row.state == CL_STOPPED) return ThreadState::stopped;
  return row.state == CL_ASLEEP ? ThreadState::asleep : ThreadState::runnable;
}

// A thread born during the trace starts from nothing; of an older one, only what follows counts.
cl_thread baseline_for(const cl_thread& row, const SliceTimes& times) {
  if (row.born_ns < times.trace_start_ns) return row;
  cl_thread birth{};
  birth.born_ns = birth.time_ns = row.born_ns;
  return birth;
}

// A CPU with one thread may do without ticks (nohz_full), and then adds to that thread's run time
// once a second. A thread that has kept its CPU is credited as it goes.
double running_time(ThreadDeltas::Entry& entry, const cl_thread& row) {
  const cl_thread& last = entry.last;
  const Count alive = growth(last.time_ns, row.time_ns);
  const Count grown = growth(last.running_ns, row.running_ns);
  const bool kept_cpu = row.on_cpu != 0 && last.on_cpu != 0 && row.voluntary == last.voluntary &&
                        row.involuntary == last.involuntary;
  if (kept_cpu && (entry.running_advance_ns > 0 || (grown == 0 && alive > kLongestTickNs))) {
    entry.running_advance_ns = growth(grown, entry.running_advance_ns + alive);
    return seconds_of(alive);
  }
  const Count unpaid = growth(std::exchange(entry.running_advance_ns, 0), grown);
  return seconds_of(std::min(unpaid, alive + kLongestTickNs));
}

// The kernel adds to a thread's queue time when it gets a CPU, which a starved one never does.
// Its wait is credited as it goes, and taken off when the kernel catches up.
double queue_time(ThreadDeltas::Entry& entry, const cl_thread& row) {
  const cl_thread& last = entry.last;
  const bool starved = row.state == CL_RUNNABLE && last.state == CL_RUNNABLE && row.on_cpu == 0 &&
                       row.running_ns == last.running_ns && row.queued_ns == last.queued_ns &&
                       row.voluntary == last.voluntary;
  const Count alive = growth(last.time_ns, row.time_ns);
  if (starved && alive > kLongestTickNs) {
    entry.queue_advance_ns += alive;
    return seconds_of(alive);
  }
  const Count grown = growth(last.queued_ns, row.queued_ns);
  return grown == 0 ? 0 : seconds_between(std::exchange(entry.queue_advance_ns, 0), grown);
}

OpenWait open_wait(const ThreadDeltas::Entry& entry, const cl_thread& row,
                   const SliceTimes& times) {
  OpenWait wait = wait_in(row.syscall);
  if (times.switches_opened_ns != 0) {
    const auto from = std::max<std::uint64_t>(times.switches_opened_ns, row.asleep_since_ns);
    wait.watched = seconds_between(from, times.end_ns);
  }
  wait.age = seconds_between(entry.asleep_by_ns, row.time_ns);
  return wait;
}

}  // namespace

std::string name_in(const cl_thread& row) {
  return {row.name, strnlen(row.name, sizeof row.name)};
}

void ThreadDeltas::enter(const cl_thread& row, const SliceTimes& times) {
  const auto tid = static_cast<Pid>(row.tid);
  const auto known = living_.find(tid);
  const bool same = known != living_.end() && known->second.last.born_ns == row.born_ns;
  Entry entry = same ? known->second : Entry{.last = baseline_for(row, times)};
  const cl_thread& last = entry.last;

  ThreadSlice& thread = slice_[tid];
  thread.tid = tid;
  thread.name = name_in(row);
  thread.state = state_in(row);
  const double alive = seconds_between(last.time_ns, row.time_ns);
  thread.alive += alive;
  thread.running += running_time(entry, row);
  // A wait in the queue that began before the trace is reported whole when it ends.
  thread.queued +=
      std::min(queue_time(entry, row), seconds_between(times.trace_start_ns, row.time_ns));
  thread.voluntary += growth(last.voluntary, row.voluntary);
  thread.involuntary += growth(last.involuntary, row.involuntary);
  thread.wait.reset();

  if (row.kind == CL_EXIT) {
    if (same) living_.erase(known);
    return;
  }
  if (thread.state == ThreadState::asleep) {
    const bool same_sleep = same && last.state == CL_ASLEEP && last.voluntary == row.voluntary;
    if (!same_sleep)
      entry.asleep_by_ns = row.asleep_since_ns != 0 ? row.asleep_since_ns : row.time_ns;
    thread.wait = open_wait(entry, row, times);
  }
  entry.last = row;
  entry.seen = true;
  living_[tid] = entry;
}

void ThreadDeltas::add_brief(const cl_task_totals& totals) {
  if (totals.brief == 0) return;
  ThreadSlice& brief = slice_[kBriefThreads];
  if (brief.name.empty()) brief.name = "short-lived threads";
  if (totals.brief_processes > 0) brief.name = "short-lived processes";
  brief.state = ThreadState::exited;
  brief.alive += seconds_of(totals.alive_ns);
  brief.running += seconds_of(totals.running_ns);
  brief.queued += seconds_of(totals.queued_ns);
  brief.voluntary += totals.voluntary;
  brief.involuntary += totals.involuntary;
}

void ThreadDeltas::add_sleeps(Pid tid, const cl_sleep_totals& totals) {
  Slept& slept = slept_[tid];
  slept.ns += totals.ns;
  slept.queued_ns += totals.queued_ns;
}

// Since Linux 6.12, queue time can include part of a sleep. The hooks give a bound on how much, and
// what is counted twice makes a thread's times add up to more than it lived.
void ThreadDeltas::take_sleep_out_of_queue_time() {
  for (const auto& [tid, slept] : std::exchange(slept_, {})) {
    const auto known = slice_.find(tid);
    if (known == slice_.end()) continue;
    ThreadSlice& thread = known->second;
    const double asleep = seconds_of(slept.ns) + (thread.wait ? thread.wait->watched : 0);
    const double excess = thread.running + thread.queued + asleep - thread.alive;
    thread.queued -= std::clamp(std::min(excess, seconds_of(slept.queued_ns)), 0.0, thread.queued);
  }
}

std::vector<ThreadSlice> ThreadDeltas::take() {
  take_sleep_out_of_queue_time();
  for (auto& [tid, entry] : living_) {
    entry.missed = std::exchange(entry.seen, false) ? 0 : entry.missed + 1;
  }
  std::erase_if(living_, [](const auto& known) { return known.second.missed > kListingsToMiss; });
  std::vector<ThreadSlice> threads;
  threads.reserve(slice_.size());
  for (auto& [tid, thread] : slice_) threads.push_back(std::move(thread));
  slice_.clear();
  return threads;
}

const cl_thread* ThreadDeltas::row_of(Pid tid) const {
  const auto known = living_.find(tid);
  return known == living_.end() ? nullptr : &known->second.last;
}

Pid ThreadDeltas::from_inner(Pid inner_tid) const {
  const auto is_it = [&](const auto& known) {
    return static_cast<Pid>(known.second.last.inner_tid) == inner_tid;
  };
  if (const auto same = living_.find(inner_tid); same != living_.end() && is_it(*same)) {
    return inner_tid;
  }
  const auto found = std::ranges::find_if(living_, is_it);
  return found == living_.end() ? 0 : found->first;
}

}  // namespace conclevel
