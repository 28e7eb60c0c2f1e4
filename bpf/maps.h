// The maps and variables that the programs share. globals.bpf.c defines them.
#pragma once

#include "kernel.h"

// What the hooks remember about a thread.
struct thread_memo {
  __u64 asleep_since_ns;
  __u64 voluntary;    // the thread's count then: if it has moved on, that sleep's end was missed
  __u64 queued_ns;    // the thread's total then
  __u64 descriptors;  // a bit for each that it has slept on, by number modulo 64
  // Its latest run of sleeps on timers and I/O, and a bit for each lock that it has waited for or
  // handed over since. It cannot have held those through the sleeps, or has been charged already.
  __u64 turns;
  __u64 blocked_ns;
  __u64 blocked_until_ns;
  __u64 blocked_call;
  __u64 kernel_lock;
  __u64 kernel_lock_since_ns;
  __u64 kernel_lock_voluntary;
};

#ifdef CL_DEFINE_GLOBALS
#define CL_GLOBAL
#else
#define CL_GLOBAL extern
#endif

#define CL_SHARED_ARRAY(name, element)   \
  CL_GLOBAL struct {                     \
    __uint(type, BPF_MAP_TYPE_ARRAY);    \
    __uint(map_flags, BPF_F_MMAPABLE);   \
    __uint(max_entries, 1);              \
    __uint(key_size, sizeof(__u32));     \
    __uint(value_size, sizeof(element)); \
  } name SEC(".maps")  // NOLINT(bugprone-macro-parentheses)

// User space sets the sizes.
CL_SHARED_ARRAY(marks, __u64);  // eight process ids in each element
CL_SHARED_ARRAY(cpus, struct cl_cpu);
CL_SHARED_ARRAY(tallies, struct cl_tally);

CL_GLOBAL struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 4096);
} records SEC(".maps");

// By the kernel's own thread id. All its entries are allocated when it is created: the hooks run
// under the scheduler's locks and inside the kernel's own lock waits, where asking for memory, as
// task storage does, can deadlock the machine.
CL_GLOBAL struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 1);
  __type(key, int);
  __type(value, struct thread_memo);
} memos SEC(".maps");

// Fixed before loading.
CL_GLOBAL const volatile __u8 call_classes[CL_SYSCALLS];
CL_GLOBAL const volatile __u32 table_slots;  // a power of two
CL_GLOBAL const volatile __u8 trace_all;
CL_GLOBAL const volatile __u8 follow_children;
CL_GLOBAL const volatile __u8 one_report;  // on all the traced processes together
CL_GLOBAL const volatile __u8 in_pid_namespace;

CL_GLOBAL volatile struct cl_control control;
CL_GLOBAL struct cl_allowance allowance;
CL_GLOBAL struct cl_seen seen;
// The tracer's PID namespace and its depth, and the kernel's own id for the tracer.
CL_GLOBAL __u64 own_namespace;
CL_GLOBAL __u32 own_level;
CL_GLOBAL int own_tgid;

static __always_inline struct cl_cpu* this_cpu(void) {
  __u32 index = bpf_get_smp_processor_id();
  return bpf_map_lookup_elem(&cpus, &index);
}

static __always_inline struct thread_memo* find_memo(struct task_struct* task) {
  int id = task->pid;
  return bpf_map_lookup_elem(&memos, &id);
}

static __always_inline struct thread_memo* make_memo(struct cl_cpu* cpu, struct task_struct* task) {
  struct thread_memo* memo = find_memo(task);
  // An exiting thread's has been given back.
  if (memo || (task->flags & PF_EXITING)) return memo;
  int id = task->pid;
  const struct thread_memo blank = {};
  bpf_map_update_elem(&memos, &id, &blank, BPF_NOEXIST);
  memo = find_memo(task);
  if (!memo) cpu->lost_state++;
  return memo;
}

static __always_inline void drop_memo(struct task_struct* task) {
  int id = task->pid;
  if (find_memo(task)) bpf_map_delete_elem(&memos, &id);
}
