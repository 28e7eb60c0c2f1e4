// Timer samples: the registers of whichever traced thread is running, and now and then its stack.
#include "calls.h"
#include "positions.h"

// Each CPU starts its count elsewhere, so that they do not all send a stack at the same tick.
static __always_inline bool sample_stack_is_due(struct cl_cpu* cpu, struct identity who) {
  if (!wants_stacks(who)) return false;
  const __u32 stagger = 37;
  __u32 number = cpu->traced_samples++ + stagger * bpf_get_smp_processor_id();
  return number % allowance.samples_per_stack == 0 && take_one(&allowance.samples);
}

// Who else has the CPUs. The switch hooks run with interrupts off, so their table is safe here.
static __always_inline void count_other(struct cl_cpu* cpu, __u32 pid) {
  union cl_key key = {.is = {.kind = CL_OTHERS_SAMPLES, .pid = pid}};
  struct cl_tally* tally = tally_for(cpu, CL_SWITCH_TABLE, &key);
  if (!tally) return;
  tally->count++;
  tally->weight++;
}

// The context begins with the interrupted registers, whose layout is part of the kernel's ABI.
SEC("perf_event")
int on_sample(__u64* ctx) {
  struct cl_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  cpu->samples++;
  cpu->last_sample_ns = bpf_ktime_get_ns();
  struct task_struct* task = bpf_get_current_task_btf();
  struct identity who = identify(task);
  if (!who.mark) {
    if (who.pid != 0 && !(task->flags & PF_KTHREAD)) count_other(cpu, who.pid);
    return 0;
  }

  bool in_kernel = (__s64)ctx[SAMPLED_IP_WORD] < 0;
  struct cl_syscall call = {};
  if (in_kernel) call = current_call(task);

  if (sample_stack_is_due(cpu, who)) {
    struct cl_position_with_stack* record = bpf_ringbuf_reserve(&records, sizeof(*record), 0);
    if (record) {
      fill_position(&record->at, CL_SAMPLE, who.pid, &call);
      record->at.in_kernel = in_kernel;
      copy_stack(record);
      bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
      return 0;
    }
  }
  struct cl_position* at = bpf_ringbuf_reserve(&records, sizeof(*at), 0);
  if (!at) {
    cpu->lost_records++;
    return 0;
  }
  fill_position(at, CL_SAMPLE, who.pid, &call);
  at->in_kernel = in_kernel;
  bpf_ringbuf_submit(at, BPF_RB_NO_WAKEUP);
  return 0;
}
