// The lives of threads: births, execs, renames and exits, and a listing of those alive with the
// kernel's exact counters. These hooks are always attached.
#include "calls.h"
#include "positions.h"

// A thread that lives for less than this, between two listings, is only added to a total. That
// bounds the records of a program that creates threads as fast as it can.
enum { BRIEF_LIFE_NS = 10 * 1000 * 1000 };

static __always_inline struct cl_task_totals* count_event(__u32 pid) {
  struct cl_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  union cl_key key = {.is = {.kind = CL_TASKS, .pid = pid}};
  struct cl_tally* tally = tally_for(cpu, CL_TASK_TABLE, &key);
  if (!tally) return 0;
  tally->count++;
  tally->weight++;
  return &tally->of.tasks;
}

static __always_inline __u64 queued_ns(struct task_struct* task) {
  return bpf_core_field_exists(task->sched_info.run_delay) ? task->sched_info.run_delay : 0;
}

static __always_inline __u8 state_of(struct task_struct* task) {
  __u32 state = task->__state;
  if (task->flags & PF_EXITING) return CL_EXITING;
  if (state == 0 || state == TASK_WAKING || is_on_cpu(task)) return CL_RUNNABLE;
  return (state & (TASK_STOPPED_OR_TRACED | TASK_FROZEN)) ? CL_STOPPED : CL_ASLEEP;
}

static __always_inline void describe(struct task_struct* task, __u32 pid, struct cl_thread* row) {
  struct pid* ids = task->thread_pid;
  row->pid = pid;
  row->tid = thread_id(task);
  row->inner_tid = ids->level == 0 ? (__u32)task->pid : upid_at(ids, ids->level).nr;
  row->time_ns = bpf_ktime_get_ns();
  row->born_ns = task->start_time;
  row->process_born_ns = task->group_leader->start_time;
  row->running_ns = task->se.sum_exec_runtime;
  row->queued_ns = queued_ns(task);
  row->voluntary = task->nvcsw;
  row->involuntary = task->nivcsw;
  row->live_threads = task->signal->live.counter;
  row->state = state_of(task);
  // Only a 32-bit program has its first stack below 4 GB.
  __u64 stack = task->mm->start_stack;
  row->narrow = stack != 0 && stack >> 32 == 0;
  bpf_probe_read_kernel(row->name, sizeof(row->name), task->comm);
}

static __always_inline void send(struct task_struct* task, __u32 pid, __u32 kind, __u64 wakeup) {
  struct cl_thread row = {.kind = kind};
  describe(task, pid, &row);
  if (bpf_ringbuf_output(&records, &row, sizeof(row), wakeup) == 0) return;
  struct cl_cpu* cpu = this_cpu();
  if (cpu) cpu->lost_records++;
}

SEC("tp_btf/task_newtask")
int BPF_PROG(on_new_task, struct task_struct* task) {
  struct identity parent = identify(bpf_get_current_task_btf());
  bool is_thread = task->pid != task->tgid;
  if (!is_thread) {
    // Also clears what an earlier user of the id left, so a reused PID is never traced by mistake.
    __u8* byte = mark_byte(process_id(task));
    __u8 mark = follow_children ? parent.mark : 0;
    if (trace_all) mark = 0;
    if (byte && *byte != mark) *byte = mark;
  }
  if (!parent.mark) return 0;
  struct cl_task_totals* totals = count_event(parent.pid);
  if (!totals) return 0;
  totals->forks++;
  totals->threads += is_thread;
  struct cl_cpu* cpu = this_cpu();
  const struct cl_syscall creating = {.call = CL_THREAD};
  if (cpu && is_thread) maybe_take_stack(cpu, parent, 0, CL_AT_CALL, &creating);
  return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct* task) {
  struct identity who = identify(task);
  if (!who.mark) return 0;
  struct cl_task_totals* totals = count_event(who.pid);
  if (totals) totals->execs++;
  // A short-lived program's files have to be opened while it is there.
  send(task, who.pid, CL_EXEC,
       (who.mark & CL_WITH_STACKS) ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
  return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct* task) {
  struct identity who = identify(task);
  if (!who.mark) return 0;
  struct cl_task_totals* totals = count_event(who.pid);
  if (totals) totals->renames++;
  return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct* task) {
  struct identity who = identify(task);
  if (!who.mark) return 0;
  struct cl_task_totals* totals = count_event(who.pid);
  if (!totals) return 0;
  totals->exits++;

  __u64 life = bpf_ktime_get_ns() - task->start_time;
  bool last = task->signal->live.counter == 0;
  if (last || task->pid == task->tgid || life >= BRIEF_LIFE_NS ||
      task->start_time <= control.listed_ns) {
    bool awaited = last && (who.mark & CL_WITH_STACKS);
    send(task, who.pid, CL_EXIT, awaited ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
    return 0;
  }
  // The kernel has not yet added the last stretch on the CPU, which for most is the only one.
  __u64 queued = queued_ns(task);
  bool never_slept = task->nvcsw == 0 && life > queued;
  totals->brief++;
  totals->alive_ns += life;
  totals->running_ns += never_slept ? life - queued : task->se.sum_exec_runtime;
  totals->queued_ns += queued;
  totals->voluntary += task->nvcsw;
  totals->involuntary += task->nivcsw;
  return 0;
}

SEC("iter/task")
int list_threads(struct bpf_iter__task* ctx) {
  struct task_struct* task = ctx->task;
  if (!task) return 0;
  struct identity who = identify(task);
  if (!who.mark) return 0;

  struct cl_thread row = {};
  describe(task, who.pid, &row);
  row.thread_pointer = thread_pointer(task);
  row.cpus = task->nr_cpus_allowed;
  if (row.tid == row.pid) row.parent = process_id(task->real_parent);
  if (row.state == CL_ASLEEP) {
    row.syscall = current_call(task);
    copy_position(user_registers(task), &row);
    struct thread_memo* memo = bpf_task_storage_get(&memos, task, 0, 0);
    if (memo && memo->voluntary == row.voluntary) row.asleep_since_ns = memo->asleep_since_ns;
  }
  bpf_seq_write(ctx->meta->seq, &row, sizeof(row));
  return 0;
}
