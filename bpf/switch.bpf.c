// Tallies sleeps, with who ended them, and preemptions, with who ran instead. Run time and queue
// time are not taken from here, but from the kernel's own counters.
#include "calls.h"
#include "positions.h"
#include "timing.h"

static __always_inline void tally_preemption(struct cl_cpu* cpu, __u32 pid,
                                             struct task_struct* prev, struct task_struct* next) {
  struct cl_syscall call = {};
  if (call_class(prev, user_registers(prev)) == CL_YIELD) call.call = CL_YIELD;
  if (call.call != CL_YIELD && is_new_and_alone(prev)) return;
  union cl_key key = key_of(CL_PREEMPTIONS, pid, thread_id(prev), &call);
  key.is.other = (next->flags & PF_KTHREAD) ? 0 : (__s32)process_id(next);
  struct cl_tally* tally = tally_for(cpu, CL_SWITCH_TABLE, &key);
  if (!tally) return;
  tally->count++;
  tally->weight++;
}

static __always_inline void note_switch(struct cl_cpu* cpu, bool preempted,
                                        struct task_struct* prev, struct task_struct* next) {
  struct identity who = identify(prev);
  if (!who.mark || !control.counting[CL_SWITCH_HOOKS] || (prev->flags & PF_EXITING)) return;
  cpu->tallied[CL_SWITCH_HOOKS]++;

  if (preempted || prev->__state == 0) {
    tally_preemption(cpu, who.pid, prev, next);
    return;
  }
  struct thread_memo* memo = make_memo(cpu, prev);
  if (!memo) return;
  memo->asleep_since_ns = bpf_ktime_get_ns();
  memo->voluntary = prev->nvcsw;
  memo->queued_ns = queued_ns(prev);
  struct cl_syscall call = current_call(prev);
  maybe_take_stack(cpu, who, thread_id(prev), CL_AT_SLEEP, &call);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct* prev, struct task_struct* next) {
  struct cl_cpu* cpu = enter_hook(CL_SWITCH_HOOKS);
  if (!cpu) return 0;
  note_switch(cpu, preempted, prev, next);
  return leave_hook(cpu, CL_SWITCH_HOOKS);
}

// A timer or a device wakes a sleeper from an interrupt, where the current thread is whoever
// happened to be running. So that thread is the waker only if it is in a call that could wake it.
static __always_inline bool could_wake(const struct cl_syscall* by, const struct cl_syscall* wait) {
  if (wait->call == CL_FUTEX) {
    if (by->call == CL_THREAD) return wait->shared;  // an exit ends a join
    // A timeout can fire during any wake call, so a timed wait must be for that very word. Another
    // may have been requeued to a different one.
    return by->op == CL_WAKE && (by->object == wait->object || wait->shared || !wait->timed ||
                                 wait->op == CL_WAIT_VECTOR);
  }
  if (wait->call == CL_SEMAPHORE || wait->call == CL_FILE_LOCK) return by->call == wait->call;
  if (wait->call == CL_WRITE) return by->call == CL_READ;
  if (wait->call == CL_READ || wait->call == CL_POLL) {
    return by->call == CL_WRITE || by->call == CL_SIGNAL;
  }
  return false;
}

// Other calls than the obvious one end a sleep on a descriptor: close releases a file lock or ends
// a stream, and reading from a Unix socket wakes its other end, to say that there is room. These
// count only when the wake-up is known not to come from an interrupt.
static __always_inline bool could_wake_directly(const struct cl_syscall* by,
                                                const struct cl_syscall* wait) {
  const __u32 on_descriptors = 1 << CL_READ | 1 << CL_WRITE | 1 << CL_POLL | 1 << CL_FILE_LOCK;
  return (by->call == CL_READ || by->call == CL_OTHER) && (on_descriptors >> (wait->call & 31) & 1);
}

// Threads that each read any of a server's sockets would need a tally for every pair of thread and
// socket. Once the table is filling up, each such thread gets by with one.
static __always_inline void merge_descriptors(struct cl_cpu* cpu, struct thread_memo* memo,
                                              union cl_key* key) {
  enum { FEW_DESCRIPTORS = 8 };
  if (key->is.call != CL_READ && key->is.call != CL_WRITE) return;
  memo->descriptors |= 1ULL << (key->is.object & 63);
  if (cpu->used[CL_SWITCH_TABLE][control.bank & 1] < table_slots / 8 ||
      __builtin_popcountll(memo->descriptors) <= FEW_DESCRIPTORS) {
    return;
  }
  key->is.object = CL_MANY_DESCRIPTORS | key->is.tid;
  if (key->is.other < 0) key->is.other = -1;
}

// Without branches, each of which would double the verifier's work.
static __always_inline __u32 bucket_of(__u64 ns) {
  __u64 us = ns / 1000;
  if (us >= 1ULL << (CL_BUCKETS - 2)) return CL_BUCKETS - 1;
  __u32 bits = us;
  bits |= bits >> 1;
  bits |= bits >> 2;
  bits |= bits >> 4;
  bits |= bits >> 8;
  bits |= bits >> 16;
  bits -= (bits >> 1) & 0x55555555;
  bits = (bits & 0x33333333) + ((bits >> 2) & 0x33333333);
  return (((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101) >> 24;
}

// By cache line, so that the two words of a condition variable mostly have the same bit.
static __always_inline __u64 turn_bit(const struct cl_syscall* wait) {
  return 1ULL << (hash_words(wait->object >> 6, 0, 0) & 63);
}

static __always_inline void remember_sleep(struct thread_memo* memo, const struct cl_syscall* wait,
                                           bool handed, __u64 watched, __u64 now) {
  if (handed &&
      (wait->call == CL_FUTEX || wait->call == CL_SEMAPHORE || wait->call == CL_FILE_LOCK)) {
    memo->turns |= turn_bit(wait);
    return;
  }
  memo->blocked_ns = (memo->turns == 0 ? memo->blocked_ns : 0) + watched;
  memo->turns = 0;
  memo->blocked_until_ns = now;
  // A poll on no epoll set or listening socket is a read with a timeout, not a wait for work.
  memo->blocked_call = wait->call == CL_POLL && wait->object == 0 ? CL_READ : wait->call;
}

// How much of the time since `from` the waker itself spent asleep on timers and I/O.
static __always_inline void charge_waker(struct task_struct* waker, const struct cl_syscall* wait,
                                         __u64 from, struct cl_sleep_totals* totals) {
  struct thread_memo* memo = find_memo(waker);
  if (!memo) return;
  __u64 bit = turn_bit(wait);
  if (!(memo->turns & bit) && memo->blocked_until_ns > from) {
    __u64 overlap = memo->blocked_until_ns - from;
    totals->waker_asleep_ns += overlap < memo->blocked_ns ? overlap : memo->blocked_ns;
    totals->waker_call = memo->blocked_call;
  }
  memo->turns |= bit;
}

// Whether the same event has just woken another of the process's threads from the same kind of
// sleep. Waking one takes a few microseconds, even in a virtual machine.
static __always_inline bool follows_wake(struct cl_cpu* cpu, __u32 pid, struct task_struct* waker,
                                         const struct cl_syscall* wake,
                                         const struct cl_syscall* wait, __u64 now) {
  const __u64 same_event_ns = 30000;
  __u64 cause = (wake->object << 40) ^ ((__u64)waker->pid << 32) ^ ((__u64)wait->call << 24) ^ pid;
  bool follows = cause == cpu->last_wake_cause && now - cpu->last_wake_ns < same_event_ns;
  cpu->last_wake_cause = cause;
  cpu->last_wake_ns = now;
  return follows;
}

static __always_inline void tally_sleep(struct cl_cpu* cpu, struct task_struct* task, void* ctx) {
  struct identity who = identify(task);
  if (!who.mark || !control.counting[CL_SWITCH_HOOKS]) return;
  cpu->tallied[CL_SWITCH_HOOKS]++;

  struct thread_memo* memo = make_memo(cpu, task);
  if (!memo) return;
  __u64 since = memo->voluntary == task->nvcsw ? memo->asleep_since_ns : 0;
  __u64 queued_asleep = since != 0 ? queued_ns(task) - memo->queued_ns : 0;
  memo->asleep_since_ns = 0;
  __u64 now = bpf_ktime_get_ns();
  // Woken on its way to sleep; otherwise it fell asleep before the window opened.
  if (since == 0 && (is_on_cpu(task) || is_on_run_queue(task))) since = now;
  __u64 from = control.switches_open_ns;
  if (task->start_time > from) from = task->start_time;
  if (since > from) from = since;
  __u64 watched = now > from ? now - from : 0;

  struct task_struct* waker = bpf_get_current_task_btf();
  // If it waited for a kernel lock, the tracer held that: see is_held_by_tracer().
  if (waker->tgid == own_tgid) memo->kernel_lock = 0;
  struct cl_syscall wait = current_call(task);
  struct identity by = identify(waker);
  union cl_key key = key_of(CL_SLEEPS, who.pid, thread_id(task), &wait);
  key.is.other = -1;
  struct cl_syscall wake = {};
  if (by.pid != 0 && !(waker->flags & PF_KTHREAD)) wake = current_call(waker);
  if (could_wake(&wake, &wait) ||
      (could_wake_directly(&wake, &wait) && on_task_stack(waker, ctx))) {
    // Another process's thread is a waker only in a report on both.
    bool traced = by.pid == who.pid || (one_report && by.mark);
    key.is.other = traced ? (__s32)thread_id(waker) : -1 - (__s32)by.pid;
  }
  bool together = follows_wake(cpu, who.pid, waker, &wake, &wait, now);

  remember_sleep(memo, &wait, key.is.other >= 0, watched, now);
  merge_descriptors(cpu, memo, &key);

  struct cl_tally* tally = tally_for(cpu, CL_SWITCH_TABLE, &key);
  if (!tally) return;
  struct cl_sleep_totals* totals = &tally->of.sleeps;
  tally->count++;
  tally->weight += weight_of_wait(watched);
  totals->ns += watched;
  totals->together += together;
  // The kernel takes a sleeper whose dequeue is delayed for one that waits for a CPU, if it is
  // moved to another meanwhile.
  totals->queued_ns += queue_clock_runs(task) ? watched : queued_asleep;
  totals->lock_like += expects_contended_mutex(&wait, user_registers(task));
  __u64 length = since != 0 && now >= since ? now - since : watched;
  if (length > totals->longest_ns) totals->longest_ns = length;
  __u64 bucket = bucket_of(length);
  barrier_var(bucket);
  if (bucket < CL_BUCKETS) totals->histogram[bucket]++;

  if (key.is.other >= 0) {
    charge_waker(waker, &wait, from, totals);
    maybe_take_stack(cpu, by, key.is.other, CL_AT_WAKE, &wait);
  }
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct* task) {
  struct cl_cpu* cpu = enter_hook(CL_SWITCH_HOOKS);
  if (!cpu) return 0;
  tally_sleep(cpu, task, ctx);
  return leave_hook(cpu, CL_SWITCH_HOOKS);
}
