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
  CL_EPOLL,  // reported as CL_POLL, with its descriptor
  CL_FUTEX2_WAIT,
  CL_FUTEX2_WAKE,
  CL_FUTEX2_WAITV,
  CL_FUTEX2_REQUEUE,
};

enum cl_op { CL_NO_OP, CL_WAIT, CL_WAIT_BITSET, CL_WAIT_PI, CL_WAIT_VECTOR, CL_WAKE };

// The hot hooks, which are attached and detached a group at a time.
enum cl_group { CL_CALL_HOOKS, CL_SWITCH_HOOKS, CL_LOCK_HOOKS, CL_GROUPS };

// Each CPU has two banks of each table: the hooks fill one while user space empties the other.
// Hooks that can interrupt each other never share a table.
enum cl_table { CL_CALL_TABLE, CL_SWITCH_TABLE, CL_TASK_TABLE, CL_TABLES };

// A byte for each process id.
enum cl_mark { CL_TRACED = 1, CL_WITH_STACKS = 2, CL_IGNORED = 4 };

enum cl_limit {
  CL_SYSCALLS = 512,
  CL_PID_LIMIT = 4 << 20,
  CL_BUCKETS = 24,
  CL_STACK_CHUNK = 1024,
  CL_STACK_BYTES = 12 * CL_STACK_CHUNK,
  CL_SEEN_SLOTS = 256,
  CL_NAME_BYTES = 16,
  // A futex word this close above the stack pointer is in the waiting function's own frame. musl's
  // condition variables wait on such a word for the value 2, which anywhere else means a mutex.
  CL_OWN_FRAME_BYTES = 256,
};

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
  __u32 histogram[CL_BUCKETS];
};

struct cl_task_totals {
  __u64 forks, threads, exits, execs, renames;
  // Of the threads that lived too briefly for a record each.
  __u64 brief, alive_ns, running_ns, queued_ns, voluntary, involuntary;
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

// Written by one CPU only, but for the stack allowances, which user space tops up between slices.
struct cl_cpu {
  __u64 hits[CL_GROUPS];     // every run of a hook, for any process
  __u64 tallied[CL_GROUPS];  // the runs that did more than filter
  __u64 samples;
  __u64 lost_tallies[CL_TABLES];
  __u64 lost_records;
  __u64 lost_state;
  // The last sleeper that was woken from this CPU: when, of which process, and by which call.
  __u64 last_wake_ns;
  __u64 last_wake_cause;
  __u32 used[CL_TABLES][2];
  __s32 first_stacks;   // for objects not seen lately
  __s32 repeat_stacks;  // for busy ones
  __s32 sample_stacks;
  __u32 traced_samples;
  __u8 seen[CL_SEEN_SLOTS];
  __u8 padding[104];  // to a multiple of two cache lines
};

// Written by user space only, between slices.
struct cl_control {
  __u64 switches_open_ns;  // when the switch window opened
  __u64 locks_open_ns;
  __u64 listed_ns;  // threads born after this have been in no listing
  __u32 bank;
  __u32 counting[CL_GROUPS];
};

enum cl_record_kind { CL_SAMPLE, CL_STACK, CL_EXIT, CL_EXEC };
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

// A row of a listing, or a thread's last word (CL_EXIT), or its first after an exec (CL_EXEC).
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
  __u32 parent;
  __u32 cpus;  // that it may run on
  __u32 live_threads;
  __u8 state;
  __u8 narrow;
  __u8 padding[2];
  char name[CL_NAME_BYTES];
};
