// The lives of threads: births, execs, renames and exits, and a listing of those alive with the
// kernel's exact counters. These hooks are always attached.
#include "calls.h"
#include "positions.h"
#include "timing.h"

// A thread or process that lives for less than this, between two listings, is only added to a
// total. That bounds the records of a program that creates either as fast as it can.
enum { BRIEF_LIFE_NS = 10 * 1000 * 1000, GENERATIONS = 4 };

static __always_inline bool may_be_brief(struct task_struct* task, __u64 now) {
  return task->start_time > control.listed_ns && now - task->start_time < BRIEF_LIFE_NS;
}

// A process that may yet turn out brief is counted with its nearest ancestor that cannot. This
// gives that one's id; 0 if it is not traced, or if the process has to be counted itself.
static __always_inline __u32 guardian_of(struct task_struct* task) {
  if (!is_new_and_alone(task) || task->signal->sum_sched_runtime != 0) return 0;
  __u64 now = bpf_ktime_get_ns();
  if (!may_be_brief(task, now)) return 0;
#pragma unroll
  for (int generation = 0; generation < GENERATIONS; generation++) {
    task = task->real_parent->group_leader;
    if (may_be_brief(task, now)) continue;
    struct identity who = identify(task);
    return who.mark ? who.pid : 0;
  }
  return 0;
}

static __always_inline struct cl_task_totals* count_event(struct cl_cpu* cpu, __u32 pid) {
  union cl_key key = {.is = {.kind = CL_TASKS, .pid = pid}};
  struct cl_tally* tally = tally_for(cpu, CL_TASK_TABLE, &key);
  if (!tally) return 0;
  tally->count++;
  tally->weight++;
  return &tally->of.tasks;
}

// For what a process does to itself. A guardian with a report of its own did none of that.
static __always_inline struct cl_task_totals* count_own_event(struct cl_cpu* cpu,
                                                              struct task_struct* task, __u32 pid) {
  __u32 guardian = guardian_of(task);
  if (guardian && !one_report) return 0;
  return count_event(cpu, guardian ? guardian : pid);
}

static __always_inline __u8 state_of(struct task_struct* task) {
  __u32 state = task->__state;
  if (task->flags & PF_EXITING) return CL_EXITING;
  if (state == 0 || state == TASK_WAKING || is_on_cpu(task)) return CL_RUNNABLE;
  // The freezer of cgroup v2 leaves a thread in an ordinary sleep, in whatever call it was in.
  bool frozen =
      (state & TASK_FROZEN) || (task->flags & PF_FROZEN) || (task->jobctl & JOBCTL_TRAP_FREEZE);
  return frozen || (state & TASK_STOPPED_OR_TRACED) ? CL_STOPPED : CL_ASLEEP;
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
  row->parent = process_id(task->real_parent);
  row->state = state_of(task);
  row->on_cpu = is_on_cpu(task);
  // Only a 32-bit program has its first stack below 4 GB.
  __u64 stack = task->mm->start_stack;
  row->is_32bit = stack != 0 && stack >> 32 == 0;
  bpf_probe_read_kernel(row->name, sizeof(row->name), task->comm);
}

static __always_inline void send(struct cl_cpu* cpu, struct task_struct* task, __u32 pid,
                                 __u32 kind, __u64 wakeup) {
  struct cl_thread row = {.kind = kind};
  describe(task, pid, &row);
  if (bpf_ringbuf_output(&records, &row, sizeof(row), wakeup) != 0) cpu->lost_records++;
}

// Finding out whether a stack is due costs as much as the rest of the hook, and a flood of threads
// comes from few places.
static __always_inline bool may_show_new_site(__u64 threads_in_slice) {
  enum { FEW_THREADS = 64, ONE_IN = 16 };
  return threads_in_slice <= FEW_THREADS || threads_in_slice % ONE_IN == 0;
}

static __always_inline void note_birth(struct cl_cpu* cpu, struct task_struct* task) {
  struct task_struct* creator = bpf_get_current_task_btf();
  struct identity parent = identify(creator);
  bool is_thread = task->pid != task->tgid;
  if (!is_thread) {
    // Also clears what an earlier user of the id left, so a reused PID is never traced by mistake.
    __u8* byte = mark_byte(process_id(task));
    __u8 mark = follow_children ? parent.mark & ~CL_NAMED : 0;
    if (trace_all) mark = 0;
    if (!one_report) mark &= ~CL_WITH_STACKS;
    if (byte && *byte != mark) *byte = mark;
  }
  if (!parent.mark) return;
  __u32 guardian = guardian_of(creator);
  struct cl_task_totals* totals = count_event(cpu, guardian ? guardian : parent.pid);
  if (!totals) return;
  totals->forks++;
  totals->threads += is_thread;
  const struct cl_syscall creating = {.call = CL_THREAD};
  if (is_thread && may_show_new_site(totals->threads))
    maybe_take_stack(cpu, parent, 0, CL_AT_CALL, &creating);
}

static __always_inline void note_exec(struct cl_cpu* cpu, struct task_struct* task) {
  struct identity who = identify(task);
  if (!who.mark) return;
  struct cl_task_totals* totals = count_own_event(cpu, task, who.pid);
  if (totals) totals->execs++;
  // A short-lived program's files have to be opened while it is there.
  bool awaited =
      (who.mark & CL_WITH_STACKS) && ((who.mark & CL_NAMED) || control.reads_new_programs);
  send(cpu, task, who.pid, CL_EXEC, awaited ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline void note_rename(struct cl_cpu* cpu, struct task_struct* task) {
  struct identity who = identify(task);
  if (!who.mark) return;
  struct cl_task_totals* totals = count_own_event(cpu, task, who.pid);
  if (totals) totals->renames++;
}

static __always_inline void note_exit(struct cl_cpu* cpu, struct task_struct* task) {
  drop_memo(task);
  struct identity who = identify(task);
  if (!who.mark) return;
  __u32 guardian = guardian_of(task);
  __u64 now = bpf_ktime_get_ns();
  bool last = task->signal->live.counter == 0;
  if (!guardian && (last || task->pid == task->tgid || !may_be_brief(task, now))) {
    bool awaited = last && (who.mark & CL_NAMED);
    send(cpu, task, who.pid, CL_EXIT, awaited ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
    return;
  }
  struct cl_task_totals* totals = count_event(cpu, guardian ? guardian : who.pid);
  if (!totals) return;
  // The kernel has not yet added the last stretch on the CPU, which for most is the only one.
  __u64 life = now - task->start_time;
  __u64 queued = queued_ns(task);
  bool never_slept = task->nvcsw == 0 && life > queued;
  totals->brief++;
  totals->brief_processes += guardian != 0;
  totals->alive_ns += life;
  totals->running_ns += never_slept ? life - queued : task->se.sum_exec_runtime;
  totals->queued_ns += queued;
  totals->voluntary += task->nvcsw;
  totals->involuntary += task->nivcsw;
}

SEC("tp_btf/task_newtask")
int BPF_PROG(on_new_task, struct task_struct* task) {
  struct cl_cpu* cpu = enter_hook(CL_TASK_HOOKS);
  if (!cpu) return 0;
  note_birth(cpu, task);
  return leave_hook(cpu, CL_TASK_HOOKS);
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct* task) {
  struct cl_cpu* cpu = enter_hook(CL_TASK_HOOKS);
  if (!cpu) return 0;
  note_exec(cpu, task);
  return leave_hook(cpu, CL_TASK_HOOKS);
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct* task) {
  struct cl_cpu* cpu = enter_hook(CL_TASK_HOOKS);
  if (!cpu) return 0;
  note_rename(cpu, task);
  return leave_hook(cpu, CL_TASK_HOOKS);
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct* task) {
  struct cl_cpu* cpu = enter_hook(CL_TASK_HOOKS);
  if (!cpu) return 0;
  note_exit(cpu, task);
  return leave_hook(cpu, CL_TASK_HOOKS);
}

static __always_inline bool descends_from_traced(struct task_struct* task) {
#pragma unroll
  for (int generation = 0; generation < GENERATIONS; generation++) {
    task = task->real_parent;
    if (identify(task).mark) return true;
  }
  return false;
}

SEC("iter/task")
int list_threads(struct bpf_iter__task* ctx) {
  struct task_struct* task = ctx->task;
  if (!task) return 0;
  struct identity who = identify(task);
  if (!control.lists_all && !(who.mark & CL_WITH_STACKS)) return 0;
  if (!who.mark && (!one_report || follow_children || !descends_from_traced(task))) return 0;

  struct cl_thread row = {.kind = who.mark ? CL_THREAD_ROW : CL_DESCENDANT_ROW};
  describe(task, who.pid, &row);
  row.thread_pointer = thread_pointer(task);
  row.code_pages = task->mm->exec_vm;
  row.cpus = task->nr_cpus_allowed;
  if (row.state == CL_ASLEEP) {
    row.syscall = current_call(task);
    if (!(task->flags & PF_IO_WORKER)) copy_position(user_registers(task), &row);
    struct thread_memo* memo = find_memo(task);
    if (memo && memo->voluntary == row.voluntary) row.asleep_since_ns = memo->asleep_since_ns;
  }
  bpf_seq_write(ctx->meta->seq, &row, sizeof(row));
  return 0;
}
