// Reads the system call that a thread is in from its saved user registers. That works at the call's
// exit, at a switch, in a sample and for a sleeper, so no hook on entry is needed.
#pragma once

#include "maps.h"

enum {
  FUTEX_PRIVATE = 128,
  FUTEX_COMMAND_MASK = 127,
  // WAIT, WAIT_BITSET and WAIT_REQUEUE_PI; LOCK_PI, TRYLOCK_PI and LOCK_PI2. The rest wake.
  FUTEX_PLAIN_WAIT = 0,
  FUTEX_BITSET_WAITS = 1 << 9 | 1 << 11,
  FUTEX_PI_WAITS = 1 << 6 | 1 << 8 | 1 << 13,
  // What the usual three-state mutex holds when it has waiters.
  CONTENDED_MUTEX = 2,
};
// The same of musl's: EBUSY, and a bit for the waiters.
#define CONTENDED_MUSL_MUTEX 0x80000010U

// A timed wait that a stop signal or a freezer interrupted goes on as restart_syscall, with its
// arguments still in the registers. What the kernel has saved says which call they belong to: a
// futex wait and a poll both save their first argument, a pointer, in the same place.
static __always_inline __u8 resumed_class(struct task_struct* task, struct pt_regs* regs) {
  const __u64 lowest_pointer = 4096;
  __u64 saved = (__u64)BPF_CORE_READ(task, restart_block.futex.uaddr);
  if (saved != SYSCALL_ARG0(regs) || saved < lowest_pointer) return CL_SLEEP;
  __u32 bitset = BPF_CORE_READ(task, restart_block.futex.bitset);
  bool same_value = BPF_CORE_READ(task, restart_block.futex.val) == (__u32)SYSCALL_ARG2(regs);
  return same_value && (bitset == ~0U || bitset == (__u32)SYSCALL_ARG5(regs)) ? CL_FUTEX : CL_POLL;
}

static __always_inline __u8 call_class(struct task_struct* task, struct pt_regs* regs) {
  long number = syscall_number(regs);
  if (number < 0) return CL_NO_CALL;
  if (number >= CL_SYSCALLS || in_32bit_call(task)) return CL_OTHER;
  barrier_var(number);
  return call_classes[number & (CL_SYSCALLS - 1)];
}

static __always_inline void read_futex(struct pt_regs* regs, struct cl_syscall* out) {
  __u32 flags = SYSCALL_ARG1(regs);
  __u32 command = flags & FUTEX_COMMAND_MASK;
  __u32 bit = 1U << (command & 31);
  out->op = command == FUTEX_PLAIN_WAIT  ? CL_WAIT
            : (bit & FUTEX_BITSET_WAITS) ? CL_WAIT_BITSET
            : (bit & FUTEX_PI_WAITS)     ? CL_WAIT_PI
                                         : CL_WAKE;
  out->value = SYSCALL_ARG2(regs);
  out->timed = SYSCALL_ARG3(regs) != 0;
  out->shared = !(flags & FUTEX_PRIVATE);
}

static __always_inline void read_futex2(struct pt_regs* regs, __u8 class, struct cl_syscall* out) {
  __u32 flags = SYSCALL_ARG3(regs);
  out->call = CL_FUTEX;
  out->op = class == CL_FUTEX2_WAIT ? CL_WAIT_BITSET : CL_WAKE;
  out->value = SYSCALL_ARG1(regs);
  out->timed = SYSCALL_ARG4(regs) != 0;
  out->shared = !(flags & FUTEX_PRIVATE);
  if (class == CL_FUTEX2_WAITV || class == CL_FUTEX2_REQUEUE) {
    // The words are in an array in user memory, which cannot be read for another thread. The array
    // stands for them, the same at every hook.
    if (class == CL_FUTEX2_WAITV) out->op = CL_WAIT_VECTOR;
    out->value = 0;
    out->timed = flags != 0;
    out->shared = false;
  }
}

static __always_inline struct cl_syscall read_call(struct pt_regs* regs, __u8 class) {
  struct cl_syscall out = {.call = class};
  __u64 first = SYSCALL_ARG0(regs);
  if (class == CL_FUTEX) {
    out.object = first;
    read_futex(regs, &out);
  } else if (class >= CL_FUTEX2_WAIT) {
    out.object = first;
    read_futex2(regs, class, &out);
  } else if (class == CL_EPOLL) {
    out.call = CL_POLL;
    out.object = (__u32)first != 0 ? (__u32)first : 1ULL << 32;  // 0 stands for poll and select
  } else if (class == CL_READ || class == CL_WRITE || class == CL_SEMAPHORE ||
             class == CL_FILE_LOCK || class == CL_FLUSH) {
    out.object = (__u32)first;
  }
  return out;
}

static __always_inline struct cl_syscall current_call(struct task_struct* task) {
  struct pt_regs* regs = user_registers(task);
  // io_uring's threads never leave the kernel, and have the registers of the one that made them.
  // An object of their own keeps their sleeps apart from those that have a stack.
  if (task->flags & PF_IO_WORKER) return (struct cl_syscall){.call = CL_SLEEP, .object = 1};
  __u8 class = call_class(task, regs);
  return read_call(regs, class == CL_RESTART ? resumed_class(task, regs) : class);
}

static __always_inline bool expects_contended_mutex(const struct cl_syscall* call,
                                                    struct pt_regs* regs) {
  return call->call == CL_FUTEX && call->op != CL_WAKE &&
         (call->value == CONTENDED_MUTEX || call->value == CONTENDED_MUSL_MUTEX) &&
         call->object - regs->sp >= CL_OWN_FRAME_BYTES;
}
