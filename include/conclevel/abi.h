// What the BPF programs and user space both compile. Ids are those of the tracer's PID namespace.
#pragma once

#include <linux/types.h>

// Kinds of system call. The futex2 calls come last, and are reported as CL_FUTEX.
enum cl_call {
  CL_NO_CALL,
  CL_FUTEX,
  CL_YIELD,
  CL_SLEEP,
  CL_POLL,
  CL_READ,
  CL_WRITE,
  CL_SEMAPHORE,
  CL_CHILD,
  CL_THREAD,
  CL_MEMORY,
  CL_SIGNAL,
  CL_KERNEL_LOCK,
  CL_OTHER,
  CL_FILE_LOCK,
  CL_FLUSH,
  CL_EPOLL,    // reported as CL_POLL, with its descriptor
  CL_RESTART,  // reported as the call that it resumes
  CL_FUTEX2_WAIT,
  CL_FUTEX2_WAKE,
  CL_FUTEX2_WAITV,
  CL_FUTEX2_REQUEUE,
};

enum cl_op { CL_NO_OP, CL_WAIT, CL_WAIT_BITSET, CL_WAIT_PI, CL_WAIT_VECTOR, CL_WAKE };

// The hot hooks are attached and detached a group at a time. The task hooks stay, and are only
// timed.
enum cl_group { CL_CALL_HOOKS, CL_SWITCH_HOOKS, CL_LOCK_HOOKS, CL_TASK_HOOKS };
enum { CL_GROUPS = CL_TASK_HOOKS, CL_TIMED_GROUPS };

// Each CPU has two banks of each table: the hooks fill one while user space empties the other.
// Hooks that can interrupt each other never share a table.
enum cl_table { CL_CALL_TABLE, CL_SWITCH_TABLE, CL_TASK_TABLE, CL_TABLES };

// A byte for each process id. CL_NAMED is for those that the user chose, and is not inherited.
enum cl_mark { CL_TRACED = 1, CL_WITH_STACKS = 2, CL_IGNORED = 4, CL_NAMED = 8 };

enum cl_limit {
  CL_SYSCALLS = 512,
  CL_PID_LIMIT = 4 << 20,
  CL_BUCKETS = 24,
  CL_STACK_CHUNK = 1024,
  CL_STACK_BYTES = 12 * CL_STACK_CHUNK,
  CL_SITE_SLOTS = 4096,
  CL_OBJECT_SLOTS = 16384,
  CL_NAME_BYTES = 16,
  // A futex word this close above the stack pointer is in the waiting function's own frame. musl's
  // condition variables wait on such a word for the value 2, which anywhere else means a mutex.
  CL_OWN_FRAME_BYTES = 256,
};

// With a thread's id, the object that stands for all the descriptors of a thread that has many.
#define CL_MANY_DESCRIPTORS (1ULL << 33)

// The system call that a thread is in.
struct cl_syscall {
  __u64 object;
  __u32 value;
  __u8 call;
  __u8 op;
  __u8 timed;
  __u8 shared;  // a futex call without the private flag
};

enum cl_tally_kind { CL_FREE, CL_CALLS, CL_SLEEPS, CL_PREEMPTIONS, CL_TASKS, CL_OTHERS_SAMPLES };

union cl_key {
  struct {
    __u64 object;
    __u32 pid;
    __u32 tid;
    __s32 other;  // the process that ran next; or the waker, else -1 less its process, or -1
    __u8 kind;
    __u8 call;
    __u8 op;
    __u8 shared;
  } is;
  __u64 words[3];
};

struct cl_call_totals {
  __u64 fruitless, timed_out, woken, lock_like, ns;
};

struct cl_sleep_totals {
  __u64 lock_like, ns, longest_ns, waker_asleep_ns, waker_call, together;
  __u64 queued_ns;  // at most this much of `ns` also counts as the thread's queue time
  __u32 histogram[CL_BUCKETS];
};

struct cl_task_totals {
  __u64 forks, threads, execs, renames;
  // Of the threads and child processes that lived too briefly for a record each.
  __u64 brief, brief_processes, alive_ns, running_ns, queued_ns, voluntary, involuntary;
};

struct cl_tally {
  union cl_key key;
  __u64 count;
  __u64 weight;  // the lightest gives way when the table is full
  union {
    struct cl_call_totals calls;
    struct cl_sleep_totals sleeps;
    struct cl_task_totals tasks;
  } of;
};

enum { CL_MOST_SLOTS = 2048 };  // of a table
// A prime, so that it does not fall in step with hooks that take turns.
enum { CL_RUNS_PER_TIMING = 17 };

// Written by one CPU only.
struct cl_cpu {
  __u64 hits[CL_TIMED_GROUPS];      // every run of a hook, for any process
  __u64 tallied[CL_TIMED_GROUPS];   // the runs that did more than filter
  __u64 timed_ns[CL_TIMED_GROUPS];  // of one run in CL_RUNS_PER_TIMING
  __u64 run_began_ns[CL_TIMED_GROUPS];
  __u32 runs_untimed[CL_TIMED_GROUPS];
  __u32 traced_samples;
  __u64 samples;
  __u64 last_sample_ns;
  __u64 lost_tallies[CL_TABLES];
  __u64 lost_records;
  __u64 lost_state;
  // The last sleeper that was woken from this CPU: when, of which process, and by which call.
  __u64 last_wake_ns;
  __u64 last_wake_cause;
  __u32 used[CL_TABLES][2];
  __u8 padding[8];  // to a multiple of two cache lines
  // Marks the slots in use, so that emptying a table does not push it all through the caches. With
  // bits, an interrupted hook could undo another's mark.
  __u8 occupied[CL_TABLES][2][CL_MOST_SLOTS];
};

// How many more stacks of each kind the hooks may send. User space tops them up between slices.
struct cl_allowance {
  __s32 sites;    // for a place in the code that has had none lately
  __s32 objects;  // the same for a lock, or for one thread at such a place
  __s32 repeats;  // for busy objects
  __s32 samples;
  __u32 samples_per_stack;
};

// What has had a stack lately, by hash. All CPUs share it: a slot is written a few times at most.
struct cl_seen {
  __u8 sites[CL_SITE_SLOTS];
  __u8 objects[CL_OBJECT_SLOTS];
};

// Written by user space only, between slices.
struct cl_control {
  __u64 switches_open_ns;  // when the switch window opened
  __u64 locks_open_ns;
  __u64 listed_ns;  // threads born after this have been in no listing
  __u32 bank;
  __u32 counting[CL_GROUPS];
  __u32 reads_new_programs;  // user space can afford to open the files of one that has just begun
  __u32 lists_all;           // else a listing has only the processes with stacks
};

enum cl_record_kind { CL_SAMPLE, CL_STACK, CL_EXIT, CL_EXEC, CL_THREAD_ROW, CL_DESCENDANT_ROW };
enum cl_role { CL_AT_SLEEP, CL_AT_WAKE, CL_AT_CALL };

struct cl_registers {
  __u64 general[32];  // by DWARF number
  __u64 ip;
  __u64 thread_pointer;
};

// A timer sample (CL_SAMPLE), or a thread's position at a hook (CL_STACK).
struct cl_position {
  __u32 kind;
  __u32 pid;
  __u32 tid;
  __u16 cpu;
  __u8 in_kernel;
  __u8 role;
  __u32 parent;
  __u32 live_threads;
  __u64 time_ns;
  struct cl_syscall syscall;
  struct cl_registers registers;
  __u64 stack_bytes;  // that follow, from the stack pointer rounded down to a chunk
};

struct cl_position_with_stack {
  struct cl_position at;
  __u8 stack[CL_STACK_BYTES];
};

enum cl_state { CL_RUNNABLE, CL_ASLEEP, CL_STOPPED, CL_EXITING };

// A row of a listing, or a thread's last word (CL_EXIT), or its first after an exec (CL_EXEC). A
// CL_DESCENDANT_ROW is of a thread that is not traced, in a process that a traced one started.
struct cl_thread {
  __u32 kind;
  __u32 pid;
  __u32 tid;
  __u32 inner_tid;  // as the process sees it
  __u64 time_ns;
  __u64 born_ns;
  __u64 process_born_ns;
  __u64 running_ns, queued_ns, voluntary, involuntary;
  __u64 asleep_since_ns;  // 0 if the hooks did not see it fall asleep
  struct cl_syscall syscall;
  __u64 ip, sp, fp, link, thread_pointer;
  __u64 code_pages;  // of its process, which change when a library is loaded
  __u32 parent;
  __u32 cpus;  // that it may run on
  __u32 live_threads;
  __u8 state;
  __u8 on_cpu;
  __u8 is_32bit;
  __u8 padding;
  char name[CL_NAME_BYTES];
};
