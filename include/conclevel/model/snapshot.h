#pragma once

#include <optional>

#include "conclevel/model/basics.h"

// The evidence from one slice of time, with names resolved. Analysis needs nothing else, so a
// recording is a TraceInfo and its Snapshots. Recordings store enumerators by number: add new ones
// at the end, before `count`. The BPF programs have numbers of their own, which capture translates.
namespace conclevel {

// What a thread has asked the kernel for.
enum class Call : std::uint8_t {
  none,   // no system call: user code, or a page fault
  futex,  // object: the word
  yield,
  sleep,        // waits for a timer or a signal; object: 1 for io_uring's workers
  poll,         // object: the epoll set or listening socket; 0 for poll and select
  read,         // object: the descriptor
  write,        // object: the descriptor
  semaphore,    // object: the System V identifier
  child,        // waits for a child process
  thread,       // creates or ends a thread
  memory,       // changes the address space
  signal,       // sends a signal
  kernel_lock,  // object: 1 for the process's mmap_lock, else a hash of the lock's address
  other,
  file_lock,  // flock or fcntl; object: the descriptor
  flush,      // fsync and its kin; object: the descriptor
  count
};

enum class FutexOp : std::uint8_t {
  none,
  wait,
  wait_bitset,
  wait_pi,      // takes a priority-inheritance lock
  wait_vector,  // futex_waitv; the object is its first word
  wake,         // also requeues, and releases of priority-inheritance locks
  count
};

// A futex word in memory shared between processes has a different address in each. Its object is
// this bit and a hash of file and offset, so that it is the same for all.
constexpr Address kSharedObject = Address{1} << 63;
constexpr Address kMmapLock = 1;

// One-based index into ProcessSlice::stacks; 0 for none.
using StackId = std::uint32_t;

// Threads too short-lived for a row each share this id.
constexpr Pid kBriefThreads = 0;

// The sleep that a thread is in when the slice ends.
struct OpenWait {
  Call call = Call::none;
  Address object = 0;
  FutexOp op = FutexOp::none;
  std::uint32_t value = 0;  // what the futex word was expected to hold
  bool timed = false;
  double watched = 0;  // how much of it lies in the switch window
  double age = 0;      // it has lasted at least this long
  Pid owner = 0;       // the thread that the lock's memory names as its holder
  StackId stack = 0;
  bool retry = false;  // a timer's sleep, in a loop that only tries a lock or tests a word
};

enum class ThreadState : std::uint8_t { runnable, asleep, stopped, exited, count };

// The kernel's exact counters, for this slice alone.
struct ThreadSlice {
  Pid tid = 0;
  std::string name;
  ThreadState state = ThreadState::runnable;
  double alive = 0;
  double running = 0;
  double queued = 0;
  Count voluntary = 0;
  Count involuntary = 0;
  std::optional<OpenWait> wait;
};

// The futex calls, yields, memory calls or kernel lock waits of one thread on one object, in the
// window of their hooks.
struct CallTally {
  Pid tid = 0;
  Call call = Call::none;
  Address object = 0;
  FutexOp op = FutexOp::none;
  Count count = 0;
  Count fruitless = 0;  // waits refused with EAGAIN; wakes that found nobody
  Count timed_out = 0;
  Count woken = 0;      // threads that the wakes woke
  Count lock_like = 0;  // waits that expected 2, as the usual three-state mutex does
  double seconds = 0;   // kernel locks only
};

// The sleeps of one thread on one object that one waker ended, in the switch window.
struct SleepTally {
  Pid tid = 0;
  Call call = Call::none;
  Address object = 0;
  FutexOp op = FutexOp::none;
  Pid waker = -1;  // a traced thread; -1 for a timer, a device or another program
  Count count = 0;
  Count lock_like = 0;
  double seconds = 0;  // clipped to the window
  double longest = 0;  // not clipped
  // How much of `seconds` the waker itself slept through, on something else, and on what.
  double waker_asleep = 0;
  Call waker_call = Call::none;
  std::array<std::uint32_t, kWaitBuckets> histogram{};
  Count together = 0;     // those ended by a call that had just woken another thread of the process
  Pid waker_process = 0;  // the other program that ended them, if `waker` is -1 and it is known
};

// The times that a thread left the CPU while still runnable, in the switch window.
struct SwitchTally {
  Pid tid = 0;
  bool yielded = false;
  Pid rival = 0;  // the process that ran next; 0 for the kernel or one that we cannot see
  Count count = 0;
};

// What the instruction that a sample is charged to does with memory.
enum class Access : std::uint8_t {
  unknown,  // the code could not be read or decoded
  none,
  load,
  store,   // also a load whose basic block stores to the same address
  atomic,  // read-modify-write, or a full fence
  spin,    // anywhere in a loop that only waits; the address is the word that it watches
  count
};

struct Sample {
  double time = 0;  // since the slice began
  Pid tid = 0;
  std::uint16_t cpu = 0;
  bool kernel = false;
  Call call = Call::none;           // in the kernel
  Access access = Access::unknown;  // in user code
  std::uint8_t size = 0;            // of the access, in bytes
  Address object = 0;               // the call's object or the accessed address; 0 if unknown
  Address code = 0;                 // the instruction, or for a spin the head of its loop
  StackId stack = 0;                // often only the frames of `code` itself
};

// A stack taken as a thread slept on an object, woke a sleeper on it, or made a call on it.
enum class StackRole : std::uint8_t { sleep, wake, call, count };
struct ObjectStack {
  Pid tid = 0;
  StackRole role = StackRole::sleep;
  Call call = Call::none;
  Address object = 0;
  StackId stack = 0;
};

// What a task is doing, as far as its runtime says. A task is a thread or a goroutine.
enum class Activity : std::uint8_t {
  unknown,    // it waits, and only its system call says for what
  running,    // also in a system call that does not sleep, or queued for a CPU
  runnable,   // ready, and waiting for one of its scheduler's workers
  lock,       // a mutex, monitor or reader-writer lock
  permit,     // a semaphore, or anything else that is counted out and given back
  condition,  // a condition variable, event or future
  send,       // room in a queue or channel
  receive,    // an item from a queue or channel
  select,     // any of several channels
  join,       // other tasks: a thread's end, a WaitGroup, a latch or a barrier
  timer,
  io,
  idle,    // a parked worker, or one of the runtime's own helpers
  paused,  // stopped at a safepoint, or for a collection
  count
};

// A thread's id, or a goroutine's number with this bit.
using TaskId = std::uint64_t;
constexpr TaskId kLightTask = TaskId{1} << 62;

// Tasks that one look at a process found doing the same thing at the same place.
struct TaskSample {
  std::uint32_t look = 0;  // which of the slice's looks
  TaskId task = 0;         // of several, the one that has waited longest
  Pid tid = 0;             // the thread that it is or runs on; 0 for a parked goroutine
  double tasks = 1;        // how many it stands for
  Activity activity = Activity::unknown;
  Address object = 0;          // the runtime's lock or queue, the same in every look; 0 if unknown
  TaskId owner = 0;            // who holds that, if the runtime says
  std::uint32_t capacity = 0;  // of a queue or semaphore; 0 if it has none or it is unknown
  bool timed = false;          // the wait has a deadline
  bool fair = false;           // the object goes to its longest waiter
  double age = 0;              // `task` has been in this very wait for at least this long
  double turns = 0;  // goroutines only: how often these have run since the look before; a floor
  Call call = Call::none;  // the sleep that the kernel has its thread in
  Address word = 0;        // that call's object
  StackId stack = 0;
};

struct NamedObject {
  Call call = Call::none;  // Call::none for memory, futex words included
  Address object = 0;
  Place place;
};

struct TaskEvents {
  Count forks = 0;    // new threads and processes
  Count threads = 0;  // the threads among them
  Count exits = 0;
  Count execs = 0;
  Count renames = 0;
};

// The tightest CPU quota over a process.
struct Quota {
  std::string cgroup;
  double cpus = 0;
  double throttled = 0;  // seconds in this slice, summed over CPUs
};

struct ProcessSlice {
  Pid pid = 0;
  Count born = 0;  // start time in ns since boot: tells two users of one PID apart
  std::string name;
  bool exited = false;
  bool narrow = false;  // a 32-bit program, whose calls and code are not decoded
  std::vector<ThreadSlice> threads;
  std::vector<CallTally> calls;
  std::vector<SleepTally> sleeps;
  std::vector<SwitchTally> switches;
  std::vector<Sample> samples;
  std::vector<ObjectStack> object_stacks;
  std::vector<Stack> stacks;
  std::vector<NamedObject> names;
  TaskEvents events;
  std::optional<Quota> quota;
  std::vector<std::string> runtimes;  // "go", "jvm", "cpython", "openmp", ...: from its files
  std::vector<std::string> notes;     // what could not be read, and what that costs
  // A look goes over every task at one moment. There are none without a runtime that can be read.
  std::uint32_t looks = 0;
  std::vector<TaskSample> task_samples;
  double paused = 0;  // seconds for which its runtime had stopped every task, by its own count
  int cpus = 0;       // that it may run on; 0 if unknown
  Pid parent = 0;
  Service service;
  bool tasks_hidden = false;  // its runtime has tasks that no look can see
};

// A process outside the trace that competes for the CPUs.
struct Rival {
  Pid pid = 0;
  std::string name;
  Count samples = 0;
  bool descendant = false;  // of a traced process
};

struct Snapshot {
  double start = 0;  // since the trace began
  double seconds = 0;
  // How long each group of hooks was counting. Each window ends with the slice.
  double call_window = 0;
  double switch_window = 0;
  double kernel_lock_window = 0;
  double hook_cost = 0;      // what the call hook adds to each call that it tallies
  double sample_period = 0;  // 0 if there are no samples
  std::vector<ProcessSlice> processes;
  std::vector<Rival> rivals;  // the busiest, and those that SwitchTally::rival names most
  Losses lost;
  double own_cpu = 0;    // CPU time of the tracer's process
  double probe_cpu = 0;  // estimated CPU time of hooks and samples, in every process
  std::optional<HardwareCounters> counters;
  // Over all the machine's CPUs: the time that they ran, and that a hypervisor kept from them.
  double machine_busy = 0;
  double machine_stolen = 0;
};

// What holds for a whole trace.
struct TraceInfo {
  std::string version;
  std::string host;
  std::string kernel;
  double started = 0;  // Unix time
  int cpus = 0;
  bool emulated = false;  // samples land on block boundaries, so levels 0 to 2 look alike
  bool exact = false;
  bool from_exec = false;  // we started the program, so its first exec is no news
  bool combined = true;    // one report for all the processes; false for `top`
  Pid pid = 0;             // the process that a combined report is named after
  Costs costs;
  std::vector<std::string> notes;
};

}  // namespace conclevel
