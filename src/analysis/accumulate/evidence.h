#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <utility>

#include "conclevel/model/snapshot.h"
#include "src/analysis/accumulate/task_evidence.h"

// Snapshots added up. Counts from the hooks' windows are already scaled to whole slices.
namespace conclevel {

inline double ratio(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

// A sum of the counts in a recording can be beyond any integer.
inline Count to_count(double total) {
  return static_cast<Count>(std::min(total, 1e18));
}

struct ObjectKey {
  Pid pid = 0;  // 0 for shared memory and System V semaphores, which belong to no one process
  Call call = Call::none;
  Address object = 0;

  auto operator<=>(const ObjectKey&) const = default;
};
ObjectKey key_of(Pid pid, Call call, Address object);

void add_stacks(StackWeights& into, const StackWeights& more, double scale = 1);
double weight_of(const StackWeights& weights);

// What one thread did with one object.
struct WaitUse {
  double samples = 0;  // in the kernel, in a call on it
  double waits = 0;
  double wakes = 0;
  double sleeps = 0;
  double asleep = 0;
  double handed = 0;  // the sleeps that a traced thread ended
  double handed_seconds = 0;
  double woke = 0;  // other threads' sleeps that this one ended

  void add(const WaitUse& other, double share = 1);
};

// The sleeps of one thread that another ended.
struct Waking {
  Pid sleeper = 0;
  Pid waker = 0;

  auto operator<=>(const Waking&) const = default;
};

// Something that threads call the kernel about: a futex word, a descriptor, sched_yield.
struct WaitObject {
  std::map<Pid, WaitUse> threads;
  WaitUse all;
  double refused = 0;  // waits that returned EAGAIN, or took a kernel lock without sleeping
  double empty_wakes = 0;
  double woken = 0;
  double timed_out = 0;
  double together = 0;                     // sleeps ended by an event that had just ended another
  std::map<Waking, double> wakings;        // seconds asleep
  std::map<Pid, double> woken_by_others;   // the same, by the untraced process that ended them
  std::map<Call, double> holder_asleep;    // during the waits, by what the holder was asleep in
  std::optional<double> last_handed_over;  // the start of that slice, in Evidence::seconds
  // Unscaled, to judge how much was really seen.
  double seen_events = 0;
  double seen_waits = 0;
  double seen_lock_values = 0;
  std::set<FutexOp> wait_ops;
  std::array<double, kWaitBuckets> histogram{};
  double longest = 0;
  Pid longest_tid = 0;
  std::array<StackWeights, static_cast<size_t>(StackRole::count)> stacks;

  const StackWeights& stacks_at(StackRole role) const {
    return stacks.at(static_cast<size_t>(role));
  }
  StackWeights& stacks_at(StackRole role) { return stacks.at(static_cast<size_t>(role)); }
  // What its holder slept in most, and for how long in all.
  std::pair<Call, double> holder_sleep() const;
  WaitObject& operator+=(const WaitObject& other);
  // Adds a share of all but the threads' own uses, their wakings and the longest sleep.
  void add_totals(const WaitObject& other, double share);
};

struct CellKey {
  Pid tid = 0;
  int offset = 0;
  Access access = Access::none;
  Address code = 0;

  auto operator<=>(const CellKey&) const = default;
};

// One thread's samples at one instruction on one word.
struct Cell {
  double samples = 0;
  double met = 0;       // those taken while another thread was on the line, one of the two writing
  double met_word = 0;  // of those, on the same word
  double stalled = 0;   // spin samples during which no thread of the loop was getting on
  int size = 0;
  std::map<int, double> cpus;
  StackWeights stacks;
};

// A cache line. Atomics and wait loops whose address is unknown are filed under their code.
struct LineKey {
  Pid pid = 0;
  Address line = 0;
  Address code = 0;

  auto operator<=>(const LineKey&) const = default;
};
using Line = std::map<CellKey, Cell>;

struct ThreadEvidence {
  Pid pid = 0;
  std::string name;
  double running = 0;
  double queued = 0;
  double stolen = 0;  // by a hypervisor: an estimate, from the whole machine's
  double alive = 0;
  double throttled = 0;
  double stopped = 0;
  double unseen = 0;  // asleep, on something that no window caught
  double voluntary = 0;
  double involuntary = 0;
  double yield_switches = 0;
  double samples = 0;
  double kernel_samples = 0;
  double spin_samples = 0;
  double atomic_samples = 0;
  bool is_32bit = false;
  double last_woken_by_thread = -1;  // the start of that slice, in Evidence::seconds
  StackWeights ran_in;               // samples, other than on atomics and in wait loops
  // By its call, since one thread waits on many descriptors from one place. The first were taken as
  // it fell asleep; the second at the ends of slices, so they go by time.
  std::map<Call, StackWeights> fell_asleep_at;
  std::map<Call, StackWeights> found_asleep_at;
  // What its runtime said that it was waiting for, while the kernel had it asleep on each object.
  std::map<ObjectKey, std::map<SightingKey, double>> sighted;
  // At the end of the last slice.
  ThreadState state = ThreadState::runnable;
  std::optional<OpenWait> wait;
  std::optional<size_t> wait_stack;
  bool wait_may_have_ended = false;  // it has exited, and no hook watched its last moments
  std::optional<TaskWait> task_wait;
};

struct ProcessEvidence {
  std::string name;
  Service service;
  bool exited = false;
  bool is_32bit = false;
  double seconds = 0;
  double looks = 0;
  double paused = 0;
  bool tasks_hidden = false;
  std::set<std::string> runtime_names;
  runtime::Runtimes runtimes;
  double looked_seconds = 0;                    // of the slices that had a look
  std::map<TaskId, double> running_goroutines;  // seconds for which each was seen to want a CPU
};

struct Evidence {
  double start = 0;
  double seconds = 0;
  double call_window = 0;
  double switch_window = 0;
  double seconds_with_calls = 0;  // of the slices that had a call window
  double ticks = 0;               // of the sampling timer, on each CPU
  double samples = 0;
  double undecoded = 0;
  double own_cpu = 0;
  double probe_cpu = 0;
  double machine_busy = 0;
  double machine_stolen = 0;
  bool calls_estimated = false;
  bool names_changed = false;  // an address was seen to stand for something else
  int allowed_cpus = 0;        // the most that a process may run on; 0 if unknown

  std::map<Pid, ProcessEvidence> processes;
  std::map<Pid, ThreadEvidence> threads;
  std::map<ObjectKey, WaitObject> objects;
  std::map<LineKey, Line> lines;
  std::map<ObjectKey, Place> names;
  std::map<SightingKey, Sighting> sightings;
  std::map<TaskObjectKey, TaskLock> task_locks;
  std::map<TaskObjectKey, TaskQueue> task_queues;
  std::shared_ptr<StackStore> stack_store = std::make_shared<StackStore>();
  std::set<size_t> retry_stacks;  // see OpenWait::retry

  double futex_waits = 0;
  double futex_wakes = 0;
  double yields = 0;
  TaskEvents events;
  std::map<Pid, double> preempted_by;
  std::map<Pid, Rival> rivals;
  std::optional<Quota> quota;
  std::set<std::string> notes;
  Losses lost;
  std::optional<HardwareCounters> counters;

  const StackStore& stacks() const { return *stack_store; }
  // Of one process, or of them all for 0.
  runtime::Runtimes runtimes_of(Pid pid) const;
};

// Adds these processes of a snapshot.
void accumulate(Evidence& evidence, const Snapshot& snapshot,
                std::span<const ProcessSlice> processes);

}  // namespace conclevel
