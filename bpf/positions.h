// Rate-limited records of where the current thread is: its registers, and a copy of its stack for
// user space to unwind.
#pragma once

#include "identity.h"
#include "tables.h"

static __always_inline void fill_position(struct cl_position* at, __u32 kind, __u32 pid,
                                          const struct cl_syscall* call) {
  struct task_struct* task = bpf_get_current_task_btf();
  at->kind = kind;
  at->pid = pid;
  at->tid = thread_id(task);
  at->cpu = bpf_get_smp_processor_id();
  at->in_kernel = true;
  at->role = 0;
  at->time_ns = bpf_ktime_get_ns();
  at->syscall = *call;
  at->stack_bytes = 0;
  copy_registers(task, &at->registers);
}

// One big copy would run off the end of the stack's mapping and fail whole.
static __always_inline void copy_stack(struct cl_position_with_stack* record) {
  const char* from = (const char*)(record->at.registers.general[DWARF_SP] & -(__u64)CL_STACK_CHUNK);
  for (__u32 done = 0; done < CL_STACK_BYTES; done += CL_STACK_CHUNK) {
    if (bpf_probe_read_user(record->stack + done, CL_STACK_CHUNK, from + done) != 0) break;
    record->at.stack_bytes = done + CL_STACK_CHUNK;
  }
}

// An object's first event gets a stack, and ever fewer of its later ones. The two allowances are
// separate so that neither many cold objects nor one hot one can use up the other's.
static __always_inline bool stack_is_due(struct cl_cpu* cpu, __u32 role,
                                         const struct cl_syscall* call, __u32 tid) {
  // Sleeps on timers and I/O have no object that tells threads apart.
  __u64 thread = call->call == CL_FUTEX ? 0 : tid;
  __u32 slot = hash_words(call->object, role << 8 | call->call, thread);
  barrier_var(slot);
  __u8 seen = cpu->seen[slot & (CL_SEEN_SLOTS - 1)]++;
  __s32* allowance = seen == 0 ? &cpu->first_stacks : &cpu->repeat_stacks;
  if (*allowance <= 0 || (seen != 0 && seen != 5 && seen != 40)) return false;
  --*allowance;
  return true;
}

static __always_inline void maybe_take_stack(struct cl_cpu* cpu, struct identity who, __u32 tid,
                                             __u32 role, const struct cl_syscall* call) {
  if (!(who.mark & CL_WITH_STACKS) || !stack_is_due(cpu, role, call, tid)) return;
  struct cl_position_with_stack* record = bpf_ringbuf_reserve(&records, sizeof(*record), 0);
  if (!record) {
    cpu->lost_records++;
    return;
  }
  fill_position(&record->at, CL_STACK, who.pid, call);
  record->at.role = role;
  copy_stack(record);
  bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}
