// Tallies futex, yield, semaphore and memory calls as they return. Every system call on the machine
// pays for this hook while it is attached, so it is the only one on that path.
#include "calls.h"
#include "positions.h"
#include "timing.h"

static __always_inline void tally_futex(struct cl_call_totals* totals,
                                        const struct cl_syscall* call, struct pt_regs* regs,
                                        long result) {
  if (call->op == CL_WAKE) {
    if (result > 0) totals->woken += result;
    if (result == 0) totals->fruitless++;
    return;
  }
  if (result == -ERROR_AGAIN) totals->fruitless++;
  if (result == -ERROR_TIMED_OUT) totals->timed_out++;
  if (expects_contended_mutex(call, regs)) totals->lock_like++;
}

static __always_inline void tally_call(struct cl_cpu* cpu, struct pt_regs* regs, long result) {
  struct task_struct* task = bpf_get_current_task_btf();
  __u8 class = call_class(task, regs);
  // Calls that change the address space are the operations on mmap_lock.
  if (class != CL_FUTEX && class != CL_YIELD && class != CL_MEMORY && class != CL_SEMAPHORE &&
      class < CL_FUTEX2_WAIT) {
    return;
  }
  struct identity who = identify(task);
  if (!who.mark || !control.counting[CL_CALL_HOOKS]) return;
  if (class == CL_MEMORY && is_new_and_alone(task)) return;
  cpu->tallied[CL_CALL_HOOKS]++;

  struct cl_syscall call = read_call(regs, class);
  __u32 tid = thread_id(task);
  union cl_key key = key_of(CL_CALLS, who.pid, tid, &call);
  struct cl_tally* tally = tally_for(cpu, CL_CALL_TABLE, &key);
  if (!tally) return;
  tally->count++;
  tally->weight++;
  if (call.call == CL_FUTEX) tally_futex(&tally->of.calls, &call, regs, result);
  if (call.call != CL_MEMORY) maybe_take_stack(cpu, who, tid, CL_AT_CALL, &call);
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_syscall_exit, struct pt_regs* regs, long result) {
  struct cl_cpu* cpu = enter_hook(CL_CALL_HOOKS);
  if (!cpu) return 0;
  tally_call(cpu, regs, result);
  return leave_hook(cpu, CL_CALL_HOOKS);
}
