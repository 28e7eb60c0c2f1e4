// The kernel says exactly how long each thread slept and how often it switched. The switch window
// says on what. This scales the second to the first.
#include <algorithm>
#include <unordered_map>

#include "src/analysis/accumulate/accumulator.h"

namespace conclevel {
namespace {

// A window may stand for this many times its share of the slice. Beyond that it has missed most of
// what the thread did, and the rest stays unexplained.
constexpr double kMostStretch = 4;
// A thousand threads can wake each other in a million ways.
constexpr size_t kMostWakings = 4096;
constexpr size_t kMostOtherWakers = 16;
// What the usual three-state mutex holds when it has waiters.
constexpr std::uint32_t kContendedMutex = 2;

struct WindowView {
  double sleeps = 0;
  double asleep = 0;
  double preemptions = 0;
  bool handed = false;
  // What each of those stands for.
  double per_sleep = 1;
  double per_second = 1;
  double per_preemption = 1;
};

// A quota stops all of a group's CPUs at once, so each runnable thread loses about one CPU's share.
double throttled_per_thread(const ProcessSlice& process, double seconds) {
  if (!process.quota) return 0;
  std::set<int> cpus;
  for (const Sample& sample : process.samples) cpus.insert(sample.cpu);
  const auto busy =
      std::ranges::count_if(process.threads, [](const auto& row) { return row.running > 0; });
  const auto width = std::max<size_t>(1, std::min<size_t>(cpus.size(), busy));
  return std::min(seconds, process.quota->throttled / width);
}

// Gives the time that the thread was asleep.
double add_counters(ThreadEvidence& thread, const ThreadSlice& row, double throttled, bool slept) {
  thread.name = row.name;
  thread.alive += row.alive;
  thread.running += row.running;
  thread.voluntary += row.voluntary;
  thread.involuntary += row.involuntary;
  thread.state = row.state;
  const double rest = std::max(0.0, row.alive - row.running - row.queued);
  // Older kernels count throttled time as queue time, and newer ones as neither that nor sleep.
  const double from_queue = std::min(throttled, row.queued);
  thread.queued += row.queued - from_queue;
  thread.throttled += from_queue + (slept ? 0 : std::min(throttled - from_queue, rest));
  if (row.state == ThreadState::stopped) thread.stopped += rest;
  // What remains of a thread that never slept was taken by the hypervisor or by interrupts.
  return slept && row.state != ThreadState::stopped ? rest : 0;
}

void add_open_wait(Accumulator& sum, const ProcessSlice& process, const ThreadSlice& row,
                   double seconds) {
  const OpenWait& wait = *row.wait;
  WaitObject& object =
      sum.use(key_of(process.pid, wait.call, wait.object), row.tid, {.asleep = seconds});
  if (wait.call == Call::futex) {
    ++object.seen_waits;
    const std::uint32_t own = runtime::lock_value_of(sum.evidence.processes[process.pid].runtimes);
    const bool plain = own != 0 && wait.op == FutexOp::wait;
    object.seen_lock_values += wait.value == (plain ? own : kContendedMutex);
    object.wait_ops.insert(wait.op);
  }
  if (wait.age > object.longest) {
    object.longest = wait.age;
    object.longest_tid = row.tid;
  }
  const auto stack = sum.stack(process, wait.stack);
  ThreadEvidence& thread = sum.evidence.threads[row.tid];
  if (stack || row.voluntary > 0) thread.wait_stack = stack;
  if (stack) {
    ++object.stacks_at(StackRole::sleep)[*stack];
    ++thread.found_asleep_at[wait.call][*stack];
    if (wait.retry) sum.evidence.retry_stacks.insert(*stack);
  }

  if (wait.owner == 0) return;
  const auto owner = std::ranges::find(process.threads, wait.owner, &ThreadSlice::tid);
  if (owner != process.threads.end() && owner->wait && owner->wait->call != Call::futex) {
    const bool for_data = owner->wait->call == Call::poll && owner->wait->object == 0;
    object.holder_asleep[for_data ? Call::read : owner->wait->call] +=
        std::min(seconds, owner->wait->age);
  }
}

void add_sleep(Accumulator& sum, const ProcessSlice& process, const SleepTally& tally,
               const WindowView& view) {
  const ObjectKey key = key_of(process.pid, tally.call, tally.object);
  const Pid tid = sum.thread(process, tally.tid);
  const auto waker = sum.waker(process, tally.waker);
  WaitUse use{.sleeps = view.per_sleep * tally.count, .asleep = view.per_second * tally.seconds};
  if (waker) {
    use.handed = use.sleeps;
    use.handed_seconds = use.asleep;
    sum.use(key, *waker, {.woke = use.sleeps});
  }
  WaitObject& object = sum.use(key, tid, use);
  object.seen_events += tally.count;
  if (tally.call == Call::futex) {
    object.seen_waits += tally.count;
    object.seen_lock_values += tally.lock_like;
    object.wait_ops.insert(tally.op);
  }
  if (waker && tally.waker_asleep > 0) {
    object.holder_asleep[tally.waker_call] += view.per_second * tally.waker_asleep;
  }
  object.together += view.per_sleep * tally.together;
  if (waker) {
    object.last_handed_over = sum.evidence.threads[tid].last_woken_by_thread = sum.slice_start();
    if (object.wakings.size() < kMostWakings || object.wakings.contains({tid, *waker})) {
      object.wakings[{tid, *waker}] += use.asleep;
    }
  } else if (tally.waker_process != 0 && (object.woken_by_others.size() < kMostOtherWakers ||
                                          object.woken_by_others.contains(tally.waker_process))) {
    object.woken_by_others[tally.waker_process] += use.asleep;
  }
  for (size_t bucket = 0; bucket < kWaitBuckets; ++bucket) {
    object.histogram[bucket] += view.per_sleep * tally.histogram[bucket];
  }
  if (tally.longest > object.longest) {
    object.longest = tally.longest;
    object.longest_tid = tid;
  }
}

}  // namespace

void add_threads(Accumulator& sum, const ProcessSlice& process) {
  const Snapshot& snapshot = sum.snapshot;
  Evidence& evidence = sum.evidence;
  const bool continuous = snapshot.switch_window >= snapshot.seconds;
  const double most = kMostStretch * ratio(snapshot.seconds, snapshot.switch_window);

  std::unordered_map<Pid, WindowView> views;
  for (const SleepTally& tally : process.sleeps) {
    WindowView& view = views[sum.thread(process, tally.tid)];
    view.sleeps += tally.count;
    view.asleep += tally.seconds;
    view.handed |= tally.waker >= 0;
  }
  for (const SwitchTally& tally : process.switches) {
    views[sum.thread(process, tally.tid)].preemptions += tally.count;
  }

  const double throttled = throttled_per_thread(process, snapshot.seconds);
  for (const ThreadSlice& row : process.threads) {
    ThreadEvidence& thread = evidence.threads[row.tid];
    thread.pid = process.pid;
    thread.is_32bit |= process.narrow;
    const auto found = views.find(row.tid);
    WindowView unwatched;
    WindowView& view = found == views.end() ? unwatched : found->second;
    const bool slept =
        row.voluntary > 0 || row.wait || view.sleeps > 0 || thread.state != ThreadState::runnable;
    const double asleep = add_counters(thread, row, throttled, slept);
    // A deadlocked program is usually killed. Its threads die in the waits that they were in.
    const bool died = process.exited || row.state == ThreadState::exited;
    if (died && !row.wait && !view.handed && row.voluntary <= 1) {
      thread.wait_may_have_ended = !continuous || !process.exited;
    } else {
      thread.wait = row.wait;
    }
    if (row.wait && row.voluntary == 0 && view.sleeps == 0) {
      add_open_wait(sum, process, row, asleep);  // one sleep, from start to end
      continue;
    }
    const double watched = view.asleep + (row.wait ? row.wait->watched : 0);
    if (!continuous) {
      view.per_second = std::min(most, ratio(asleep, watched));
      view.per_sleep = std::clamp(ratio(row.voluntary, view.sleeps), 1.0, std::max(1.0, most));
      view.per_preemption = std::min(most, ratio(row.involuntary, view.preemptions));
    }
    if (!continuous || snapshot.lost.sleeps > 0) {
      thread.unseen += std::max(0.0, asleep - watched * view.per_second);
    }
    if (row.wait) add_open_wait(sum, process, row, row.wait->watched * view.per_second);
  }

  for (const SleepTally& tally : process.sleeps) {
    add_sleep(sum, process, tally, views[sum.thread(process, tally.tid)]);
  }
  for (const SwitchTally& tally : process.switches) {
    const Pid tid = sum.thread(process, tally.tid);
    const double count = views[tid].per_preemption * tally.count;
    if (tally.yielded) evidence.threads[tid].yield_switches += count;
    if (evidence.rivals.contains(tally.rival)) evidence.preempted_by[tally.rival] += count;
  }
}

}  // namespace conclevel
