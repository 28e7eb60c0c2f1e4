#pragma once

#include <optional>
#include <string_view>

#include "conclevel/model/basics.h"

// What analysis concludes. Views show it and add no judgement of their own.
namespace conclevel {

constexpr int kLevels = 6;

enum class State { classified, idle, deadlock, stuck, inconclusive };
enum class Confidence { low, medium, high };

enum class Pattern {
  uncontended_atomic,
  true_sharing,
  false_sharing,
  contended_lock,
  syscall_per_op,
  yield_loop,
  lock_convoy,
  thundering_herd,
  handoff,
  thread_churn,
  preempted_spin,
  blocked_holder,
  deadlock,
  stuck_lock,
};

// Where thread time goes. The first five are the findings of levels 1 to 5.
enum class Use {
  level1,
  level2,
  level3,
  level4,
  level5,
  work,          // user code
  kernel,        // system calls and faults that are not synchronisation
  polling,       // spinning for work, on a CPU that nobody else wants
  queued,        // runnable, without a CPU
  throttled,     // held back by a CPU quota
  io,            // waiting for a file, a device or another program
  sleep,         // waiting for a timer
  idle,          // waiting for work, or for another thread to end
  unclassified,  // waits that could be a lock or idleness
  count
};
constexpr size_t kUses = static_cast<size_t>(Use::count);

// Thread-seconds for each use.
struct TimeSplit {
  std::array<double, kUses> seconds{};

  double& operator[](Use use) { return seconds.at(static_cast<size_t>(use)); }
  double operator[](Use use) const { return seconds.at(static_cast<size_t>(use)); }
  double total() const;
  double lost() const;    // to synchronisation, at any level
  double active() const;  // that, and the rest of the CPU time
};

// The names that the JSON contract uses: "classified", "high", "lock-convoy", "level4".
std::string_view name_of(State state);
std::string_view name_of(Confidence confidence);
std::string_view name_of(Pattern pattern);
std::string_view name_of(Use use);
std::string_view level_name(int level);      // "context switch"
std::string_view describe(Pattern pattern);  // "lock convoy", "a system call per operation"
// The first frame that is the user's own, or else the first of all. Null for an empty stack.
const Frame* own_frame(const Stack& stack);
// False for the empty frame of a site that was not seen.
bool is_known(const Frame& site);
// "enqueue (orders.cpp:88)", "enqueue", "libfoo.so+0x1a2b".
std::string describe(const Frame& frame);

struct Object {
  std::string name;  // never empty: without a symbol, "heap object used in enqueue"
  std::optional<Address> address;
  std::string region;
  bool nameless = false;  // memory without a symbol, whose name may differ in the next trace
};

struct WeightedStack {
  Stack frames;
  double share = 0;  // of the stacks in its list
};

struct WaitStats {
  double waits = 0;                   // in the whole trace, scaled up from the windows
  std::optional<double> slept_share;  // the rest found the word changed and returned at once
  std::optional<double> woken_per_wake;
  std::optional<double> p50, p99, max;  // of the sleeps
  std::array<double, kWaitBuckets> histogram{};
};

// One thread's use of one word of a contended cache line.
struct LineUse {
  int offset = 0;
  int size = 0;
  std::string member;
  Pid tid = 0;
  bool writes = false;
  Frame site;
  double share = 0;  // of the line's samples
};

// `tid` waits at `site` for `lock`, which `holder` holds.
struct CycleStep {
  Pid tid = 0;
  std::string thread;
  Object lock;
  Pid holder = 0;
  Frame site;
};

struct Finding {
  int level = 0;
  Pattern pattern = Pattern::uncontended_atomic;
  Confidence confidence = Confidence::low;
  double seconds = 0;  // thread time that it takes
  double share = 0;    // of active time
  Object object;
  std::vector<Frame> sites;           // the user's own frames, commonest first
  std::vector<Frame> holder_sites;    // where the lock is handed over, or the sleeper woken
  std::vector<Frame> blocking_sites;  // where the holder sleeps
  std::vector<std::string> evidence;  // whole sentences
  std::string advice;                 // whole sentences
  std::optional<int> reachable_level;
  std::vector<Pid> threads;
  std::vector<Pid> holders;
  std::optional<double> operations_per_second;  // an estimate
  std::optional<WaitStats> waits;
  std::vector<WeightedStack> stacks;  // of the threads that pay
  std::vector<WeightedStack> holder_stacks;
  std::vector<LineUse> line_map;
  std::vector<CycleStep> cycle;
};

struct ThreadRow {
  Pid pid = 0;
  Pid tid = 0;  // 0 stands for all the threads that were too short-lived for a row each
  std::string name;
  std::optional<int> level;  // empty for a thread that was hardly active
  Use main_use = Use::idle;
  double cpu = 0;  // seconds
  TimeSplit time;
  Count voluntary_switches = 0;
  Count involuntary_switches = 0;
};

struct EventCount {
  std::optional<double> total;  // empty if it was not measured
  bool estimated = false;       // scaled up from windows
};

struct Events {
  EventCount futex_waits, futex_wakes, yields;
  EventCount voluntary_switches, involuntary_switches;
  EventCount forks, exits, execs, renames;
};

// The longest wait for a lock, whatever the level.
struct Stall {
  double seconds = 0;
  Pid tid = 0;
  Object object;
  std::optional<Frame> site;
};

// A stretch of the trace with a verdict of its own.
struct Phase {
  double start = 0;
  double seconds = 0;
  State state = State::inconclusive;
  std::optional<int> level;
  double impact = 0;
  std::string culprit;  // empty if there is none
};

// The tool's estimate of its own cost.
struct Overhead {
  double share = 0;          // of the machine's CPU time
  double own_cpu = 0;        // seconds, in the tracer's process
  double probe_cpu = 0;      // seconds, in hooks and samples
  double call_coverage = 0;  // the share of the time that each group of hooks was counting
  double switch_coverage = 0;
  Count samples = 0;
};

struct Report {
  std::string version;
  std::string host;
  double started = 0;  // Unix time
  double seconds = 0;
  Pid pid = 0;
  std::string comm;
  std::vector<Pid> pids;  // every process that it covers

  State state = State::inconclusive;
  std::optional<int> level;
  std::optional<double> impact;  // empty when idle or inconclusive
  Confidence confidence = Confidence::low;
  // Follows "Level 4 (context switch): " or "Idle: ": "lock convoy on queue_lock".
  std::string summary;
  std::vector<std::string> evidence;  // whole sentences, about the process as a whole

  double active = 0;  // thread-seconds: CPU time, and the waits that findings account for
  double cpu = 0;
  std::optional<double> kernel_share;  // of CPU time
  // Of the time that the machine's CPUs wanted, what a hypervisor gave to others.
  std::optional<double> stolen_share;
  TimeSplit time;
  Events events;
  std::vector<Finding> findings;   // costliest first
  std::vector<ThreadRow> threads;  // costliest first
  std::optional<Stall> longest_stall;
  std::vector<Phase> phases;  // empty unless the behaviour changed
  std::optional<HardwareCounters> counters;
  Overhead overhead;
  Losses lost;
  std::string calibrated;  // Costs::calibrated
  std::vector<std::string> notes;
};

// The finding behind the state or the level. Null if there is nothing to blame.
const Finding* culprit_of(const Report& report);

// One process in `top`.
struct ProcessView {
  Report report;
  // A level, or empty for a state without one, for each recent refresh; the newest last.
  std::vector<std::optional<int>> history;
  bool exited = false;  // kept for a few refreshes after its end
};

// One refresh of `top`.
struct Overview {
  std::string host;
  double time = 0;  // Unix time at its end
  double seconds = 0;
  int cpus = 0;
  double switches_per_second = 0;
  std::optional<double> futex_per_second;
  Overhead overhead;
  Losses lost;
  std::vector<ProcessView> processes;  // by the thread time lost to synchronisation, then by CPU
  Count number = 0;                    // from 1
};

}  // namespace conclevel
