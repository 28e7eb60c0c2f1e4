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
  long_section,
  exhausted_pool,
  sleep_polling,
  blocked_worker,
  count
};

// What a wait is for.
enum class Role {
  lock,
  pool,     // one of a few connections, permits or workers
  queue,    // room in a queue: the task is held up by another stage
  barrier,  // other tasks of the same step
  poll,     // the next attempt at something that may be free already
  io,
  timer,
  work,  // something to do: the task is idle
  unknown,
};

// What limits a program's throughput.
enum class Limit {
  lock,
  pool,
  thread,  // one thread, or one stage of a pipeline
  imbalance,
  polling,
  overhead,  // the cost of a finding's operations
  cpu,
  quota,
  io,
  demand,  // nothing: it keeps up with its work
  unknown,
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
std::string_view name_of(Role role);
std::string_view name_of(Limit limit);
std::string_view name_of(Language language);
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

// Throughput without a limit over throughput now, given enough work.
struct Speedup {
  double expected = 1;
  double low = 1;
  double high = 1;
};
// A smaller gain is within what two runs of one program differ by.
constexpr double kWorthwhileGain = 1.1;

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
  std::vector<Frame> work_sites;  // where the holder spends its time while others wait
  std::vector<WeightedStack> work_stacks;
  std::optional<double> busy_share;    // how much of the time it is held
  std::optional<double> hold_seconds;  // and for how long each time
  std::optional<Speedup> speedup;      // from fixing this finding alone
};

// The waits at one place in the code, on one object.
struct Waiting {
  Role role = Role::unknown;
  double waiters = 0;  // the mean number
  double seconds = 0;
  std::optional<Frame> site;
  Stack frames;  // the commonest stack; empty if none was seen
  std::optional<Object> object;
  std::string reason;                 // why it has that role: a phrase without a full stop
  std::optional<size_t> finding;      // the index of the finding that is charged for it
  std::optional<double> count;        // how many waits, where they were counted
  std::vector<WeightedStack> stacks;  // `frames`, and the other ways to the same place
};

// Who waits for whom.
struct WaitGraph {
  enum class Kind { tasks, lock, pool, device, timer, process, cpu, outside };
  struct Node {
    Kind kind = Kind::tasks;
    std::string name;
    std::vector<Pid> threads;
    double tasks = 0;            // how many it stands for, if it is a group of them
    std::optional<double> busy;  // the share of the time that it works, or is held
    bool limit = false;          // it is the bottleneck
  };
  struct Edge {
    size_t from = 0;  // waits for `to`; from a lock or a pool, it leads to the holders
    size_t to = 0;
    double waiters = 0;  // the mean number
  };
  std::vector<Node> nodes;
  std::vector<Edge> edges;  // the heaviest first
};
std::string_view name_of(WaitGraph::Kind kind);

struct Bottleneck {
  Limit kind = Limit::unknown;
  std::string summary;            // whole sentences, with the gain
  std::optional<size_t> finding;  // an index
  std::vector<Pid> threads;
  std::vector<Frame> sites;
  std::optional<Speedup> speedup;  // empty if there is nothing to fix, or no basis
  std::optional<Limit> next;       // what would bind then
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
  std::string culprit;           // empty if there is none
  std::optional<Object> object;  // the culprit's
};

// Where each group of threads spent its time, step by step. Both counts are bounded.
struct Timeline {
  struct Row {
    std::string name;  // the threads', without the numbers that tell them apart
    std::vector<TimeSplit> steps;
  };
  std::vector<double> ends;  // of the steps, since the report's start
  std::vector<Row> rows;     // the most active first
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
  std::vector<Waiting> waiting;          // most time first, idle waits included
  std::optional<Bottleneck> bottleneck;  // empty without a verdict
  WaitGraph graph;
  Timeline timeline;  // empty in `top`
  Service service;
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
