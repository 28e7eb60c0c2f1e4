// The few kernel types that the programs read, relocated when they load (CO-RE), and everything
// that differs between architectures.
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "conclevel/abi.h"

enum {
  TASK_STOPPED_OR_TRACED = 0x4 | 0x8,
  TASK_FROZEN = 0x8000,
  TASK_WAKING = 0x200,
  PF_EXITING = 0x4,
  PF_IO_WORKER = 0x10,
  PF_FROZEN = 0x00010000,  // before Linux 6.1; since then only kernel threads have this bit
  PF_KTHREAD = 0x00200000,
  JOBCTL_TRAP_FREEZE = 1 << 23,
  ERROR_AGAIN = 11,
  ERROR_TIMED_OUT = 110,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#if defined(__TARGET_ARCH_x86)
struct pt_regs {
  unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax, ip, sp;
};
struct thread_info {
  __u32 status;
};
struct thread_struct {
  unsigned long fsbase;
};
#elif defined(__TARGET_ARCH_arm64)
struct pt_regs {
  __u64 regs[31];
  __u64 sp, pc, orig_x0;
  __s32 syscallno;
};
struct thread_info {
  unsigned long flags;
};
struct thread_struct {
  struct {
    unsigned long tp_value;
  } uw;
};
#else
#error "conclevel supports x86-64 and arm64"
#endif

struct upid {
  int nr;
  struct pid_namespace* ns;
};
struct pid {
  unsigned int level;
  struct upid numbers[1];
};
struct sched_entity {
  __u64 sum_exec_runtime;
  unsigned char sched_delayed;
};
struct sched_info {
  unsigned long long run_delay;
  unsigned long long last_queued;
};
typedef struct {
  int counter;
} atomic_t;
struct signal_struct {
  atomic_t live;
  int nr_threads;
  unsigned long long sum_sched_runtime;
};
struct rw_semaphore {
  struct {
    long counter;
  } owner;
};
struct restart_block {
  struct {
    __u32* uaddr;
    __u32 val;
    __u32 bitset;
  } futex;
};
struct mm_struct {
  struct rw_semaphore mmap_lock;
  unsigned long start_stack;
  unsigned long exec_vm;
};
struct task_struct {
  struct thread_info thread_info;
  unsigned int __state;
  void* stack;
  unsigned int flags;
  int on_cpu;
  int on_rq;
  struct sched_entity se;
  struct sched_info sched_info;
  struct mm_struct* mm;
  unsigned long jobctl;
  struct restart_block restart_block;
  int pid;
  int tgid;
  int nr_cpus_allowed;
  struct task_struct* real_parent;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  unsigned long nvcsw;
  unsigned long nivcsw;
  __u64 start_time;
  char comm[CL_NAME_BYTES];
  struct signal_struct* signal;
  struct thread_struct thread;
};
struct bpf_iter_meta {
  struct seq_file* seq;
};
struct bpf_iter__task {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
};

#pragma clang attribute pop

static __always_inline struct pt_regs* user_registers(struct task_struct* task) {
  return (struct pt_regs*)bpf_task_pt_regs(task);
}

// The field is missing on uniprocessor kernels, and its width differs between versions.
static __always_inline bool is_on_cpu(struct task_struct* task) {
  return bpf_core_field_exists(task->on_cpu) ? BPF_CORE_READ_BITFIELD(task, on_cpu) != 0
                                             : task == bpf_get_current_task_btf();
}

// Since Linux 6.12 a sleeper may stay on the run queue for a while: its dequeue is delayed.
static __always_inline bool is_on_run_queue(struct task_struct* task) {
  if (bpf_core_field_exists(task->se.sched_delayed) && task->se.sched_delayed) return false;
  return BPF_CORE_READ_BITFIELD(task, on_rq) != 0;
}

static __always_inline __u64 queued_ns(struct task_struct* task) {
  return bpf_core_field_exists(task->sched_info.run_delay) ? task->sched_info.run_delay : 0;
}

// Whether the kernel is timing a wait for a CPU, which it will add to queued_ns().
static __always_inline bool queue_clock_runs(struct task_struct* task) {
  return bpf_core_field_exists(task->sched_info.last_queued) && task->sched_info.last_queued != 0;
}

// Interrupts that arrive during a system call run on a stack of their own. A tracepoint's
// arguments are on the stack of whatever hit it.
static __always_inline bool on_task_stack(struct task_struct* task, const void* arguments) {
  return (__u64)arguments >= (__u64)BPF_CORE_READ(task, stack) &&
         (__u64)arguments < (__u64)user_registers(task);
}

#if defined(__TARGET_ARCH_x86)

enum { DWARF_SP = 7, DWARF_FP = 6, SAMPLED_IP_WORD = 16 };

// Negative outside a system call.
static __always_inline long syscall_number(struct pt_regs* regs) {
  return (long)regs->orig_ax;
}
#define SYSCALL_ARG0(regs) ((regs)->di)
#define SYSCALL_ARG1(regs) ((regs)->si)
#define SYSCALL_ARG2(regs) ((regs)->dx)
#define SYSCALL_ARG3(regs) ((regs)->r10)
#define SYSCALL_ARG4(regs) ((regs)->r8)
#define SYSCALL_ARG5(regs) ((regs)->r9)

// A 32-bit call, which has other numbers and registers (TS_COMPAT).
static __always_inline bool in_32bit_call(struct task_struct* task) {
  return (task->thread_info.status & 2) != 0;
}

static __always_inline __u64 instruction_pointer(struct pt_regs* regs) {
  return regs->ip;
}

static __always_inline __u64 thread_pointer(struct task_struct* task) {
  return task->thread.fsbase;
}

static __always_inline void copy_position(struct pt_regs* regs, struct cl_thread* row) {
  row->ip = regs->ip;
  row->sp = regs->sp;
  row->fp = regs->bp;
}

static __always_inline void copy_registers(struct task_struct* task, struct cl_registers* out) {
  struct pt_regs* regs = user_registers(task);
  __u64* general = out->general;
  general[0] = regs->ax;
  general[1] = regs->dx;
  general[2] = regs->cx;
  general[3] = regs->bx;
  general[4] = regs->si;
  general[5] = regs->di;
  general[6] = regs->bp;
  general[7] = regs->sp;
  general[8] = regs->r8;
  general[9] = regs->r9;
  general[10] = regs->r10;
  general[11] = regs->r11;
  general[12] = regs->r12;
  general[13] = regs->r13;
  general[14] = regs->r14;
  general[15] = regs->r15;
  __builtin_memset(&general[16], 0, 16 * sizeof(__u64));
  out->ip = regs->ip;
  out->thread_pointer = thread_pointer(task);
}

#else

enum { DWARF_SP = 31, DWARF_FP = 29, SAMPLED_IP_WORD = 32 };

static __always_inline long syscall_number(struct pt_regs* regs) {
  return regs->syscallno;
}
#define SYSCALL_ARG0(regs) ((regs)->orig_x0)
#define SYSCALL_ARG1(regs_) ((regs_)->regs[1])
#define SYSCALL_ARG2(regs_) ((regs_)->regs[2])
#define SYSCALL_ARG3(regs_) ((regs_)->regs[3])
#define SYSCALL_ARG4(regs_) ((regs_)->regs[4])
#define SYSCALL_ARG5(regs_) ((regs_)->regs[5])

// TIF_32BIT.
static __always_inline bool in_32bit_call(struct task_struct* task) {
  return (task->thread_info.flags & (1UL << 22)) != 0;
}

static __always_inline __u64 instruction_pointer(struct pt_regs* regs) {
  return regs->pc;
}

static __always_inline __u64 thread_pointer(struct task_struct* task) {
  return task->thread.uw.tp_value;
}

static __always_inline void copy_position(struct pt_regs* regs, struct cl_thread* row) {
  row->ip = regs->pc;
  row->sp = regs->sp;
  row->fp = regs->regs[29];
  row->link = regs->regs[30];
}

static __always_inline void copy_registers(struct task_struct* task, struct cl_registers* out) {
  struct pt_regs* regs = user_registers(task);
  // x0 to x30, then sp: the order of DWARF's numbers too.
  bpf_probe_read_kernel(out->general, sizeof(out->general), regs);
  out->ip = regs->pc;
  out->thread_pointer = thread_pointer(task);
}

#endif
