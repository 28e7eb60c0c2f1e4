// Rate-limited records of where the current thread is: its registers, and a copy of its stack for
// user space to unwind.
#pragma once

#include "allowance.h"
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
  at->parent = process_id(task->real_parent);
  at->live_threads = task->signal->live.counter;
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

static __always_inline bool wants_stacks(struct identity who) {
  struct task_struct* task = bpf_get_current_task_btf();
  if (!(who.mark & CL_WITH_STACKS) || (task->flags & PF_IO_WORKER)) return false;
  return control.reads_new_programs || !is_new_and_alone(task);
}

static __always_inline bool stack_is_due(__u32 pid, __u32 tid, __u32 role,
                                         const struct cl_syscall* call) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct pt_regs* regs = user_registers(task);
  __u64 event = (__u64)pid << 16 | role << 8 | call->call;
  // A site is an instruction and a depth. C libraries keep a thread's own data at the top of its
  // stack, so the depth is the same for all the threads that came by one path.
  __u32 site = hash_words(instruction_pointer(regs), thread_pointer(task) - regs->sp, event);
  // A descriptor tells little: a server's thread reads a different socket each time.
  __u64 by_thread = (__u64)tid << 32 ^ site;
  __u32 object = hash_words(call->call == CL_FUTEX ? call->object : by_thread, event, 0);
  barrier_var(site);
  barrier_var(object);
  return stack_is_allowed(&allowance, &seen.sites[site & (CL_SITE_SLOTS - 1)],
                          &seen.objects[object & (CL_OBJECT_SLOTS - 1)]);
}

static __always_inline void maybe_take_stack(struct cl_cpu* cpu, struct identity who, __u32 tid,
                                             __u32 role, const struct cl_syscall* call) {
  if (!wants_stacks(who) || !stack_is_due(who.pid, tid, role, call)) return;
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
