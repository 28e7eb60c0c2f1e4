// Tallies waits for the kernel's sleeping locks, such as mmap_lock. These are plain raw
// tracepoints, so that the programs still load on a kernel without them (before 5.19).
#include "positions.h"
#include "timing.h"

enum { LOCK_SPINS = 1, LOCK_READS_OR_WRITES = 2 | 4, LOCK_IS_MUTEX = 32, MMAP_LOCK = 1 };

static __always_inline bool is_mmap_lock(struct task_struct* task, __u64 lock) {
  __u64 mm = 0;
  bpf_core_read(&mm, sizeof(mm), &task->mm);
  return lock == mm + bpf_core_field_offset(struct mm_struct, mmap_lock);
}

// To read a process's memory or its map, the tracer takes reader-writer locks of that process.
// Such a lock names the last thread that took it, with flags in the low bits.
static __always_inline bool is_held_by_tracer(struct rw_semaphore* lock, unsigned int flags) {
  if ((flags & ~LOCK_READS_OR_WRITES) || !bpf_core_field_exists(lock->owner)) return false;
  __u64 owner = 0;
  bpf_core_read(&owner, sizeof(owner), &lock->owner);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  struct task_struct* holder = (struct task_struct*)(owner & ~7ULL);
  return BPF_CORE_READ(holder, tgid) == own_tgid;
}

static __always_inline void note_contention(struct cl_cpu* cpu, void* lock, unsigned int flags) {
  // Spin locks are taken in interrupts too, and their time shows as kernel time.
  if ((flags & LOCK_SPINS) && !(flags & LOCK_IS_MUTEX)) return;
  struct task_struct* task = bpf_get_current_task_btf();
  if (!identify(task).mark || !control.counting[CL_LOCK_HOOKS]) return;
  if (is_new_and_alone(task) || is_held_by_tracer(lock, flags)) return;
  // With one thread, whoever holds its mmap_lock is an outsider too.
  if (task->signal->nr_threads == 1 && is_mmap_lock(task, (__u64)lock)) return;
  cpu->tallied[CL_LOCK_HOOKS]++;

  struct thread_memo* memo = make_memo(cpu, task);
  if (!memo) return;
  // A mutex begins twice: to spin, then to sleep.
  if (memo->kernel_lock == (__u64)lock && memo->kernel_lock_since_ns > control.locks_open_ns) {
    return;
  }
  memo->kernel_lock = (__u64)lock;
  memo->kernel_lock_since_ns = bpf_ktime_get_ns();
  memo->kernel_lock_voluntary = task->nvcsw;
}

SEC("raw_tp/contention_begin")
int BPF_PROG(on_contention_begin, void* lock, unsigned int flags) {
  struct cl_cpu* cpu = enter_hook(CL_LOCK_HOOKS);
  if (!cpu) return 0;
  note_contention(cpu, lock, flags);
  return leave_hook(cpu, CL_LOCK_HOOKS);
}

// Kernel addresses stay in the kernel: a lock is known by a hash, as a positive number above 1.
static __always_inline __u64 lock_object(struct task_struct* task, __u64 lock) {
  return is_mmap_lock(task, lock) ? MMAP_LOCK : (hash_words(lock, 0, 0) & 0xffffff) | 2;
}

static __always_inline void tally_contention(struct cl_cpu* cpu, void* lock) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct identity who = identify(task);
  if (!who.mark || !control.counting[CL_LOCK_HOOKS]) return;
  struct thread_memo* memo = find_memo(task);
  if (!memo || memo->kernel_lock != (__u64)lock) return;
  memo->kernel_lock = 0;
  if (memo->kernel_lock_since_ns < control.locks_open_ns) return;
  cpu->tallied[CL_LOCK_HOOKS]++;

  struct cl_syscall call = {.call = CL_KERNEL_LOCK, .object = lock_object(task, (__u64)lock)};
  __u32 tid = thread_id(task);
  union cl_key key = key_of(CL_CALLS, who.pid, tid, &call);
  struct cl_tally* tally = tally_for(cpu, CL_CALL_TABLE, &key);
  if (!tally) return;
  __u64 waited = bpf_ktime_get_ns() - memo->kernel_lock_since_ns;
  tally->count++;
  tally->weight += weight_of_wait(waited);
  tally->of.calls.ns += waited;
  tally->of.calls.fruitless += memo->kernel_lock_voluntary == task->nvcsw;
  maybe_take_stack(cpu, who, tid, CL_AT_CALL, &call);
}

SEC("raw_tp/contention_end")
int BPF_PROG(on_contention_end, void* lock) {
  struct cl_cpu* cpu = enter_hook(CL_LOCK_HOOKS);
  if (!cpu) return 0;
  tally_contention(cpu, lock);
  return leave_hook(cpu, CL_LOCK_HOOKS);
}
