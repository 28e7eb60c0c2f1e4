// Who a task is in the tracer's PID namespace, and whether it is traced.
#pragma once

#include "maps.h"

struct plain_upid {
  __u32 nr;
  void* ns;
};

static __always_inline struct plain_upid upid_at(struct pid* pid, __u32 level) {
  struct plain_upid upid = {};
  const char* numbers = (const char*)pid + bpf_core_field_offset(struct pid, numbers);
  bpf_probe_read_kernel(&upid, sizeof(upid), numbers + (level & 63) * sizeof(upid));
  // Otherwise clang 19 merges the load of this with one from a task, which the verifier refuses.
  barrier_var(upid.nr);
  return upid;
}

// 0 for a task that the tracer cannot see.
static __always_inline __u32 id_in_namespace(struct pid* pid) {
  if (pid->level < own_level) return 0;
  struct plain_upid upid = upid_at(pid, own_level);
  return (__u64)upid.ns == own_namespace ? upid.nr : 0;
}

static __always_inline __u32 thread_id(struct task_struct* task) {
  return in_pid_namespace ? id_in_namespace(task->thread_pid) : (__u32)task->pid;
}

static __always_inline __u32 process_id(struct task_struct* task) {
  return in_pid_namespace ? id_in_namespace(task->group_leader->thread_pid) : (__u32)task->tgid;
}

static __always_inline __u8* mark_byte(__u32 pid) {
  __u32 index = pid / 8;
  __u8* bytes = bpf_map_lookup_elem(&marks, &index);
  return bytes ? bytes + (pid & 7) : 0;
}

struct identity {
  __u32 pid;
  __u32 mark;  // 0 if it is not traced
};

static __always_inline struct identity identify(struct task_struct* task) {
  struct identity who = {.pid = process_id(task)};
  __u8* byte = mark_byte(who.pid);
  if (!byte || who.pid == 0 || (*byte & CL_IGNORED)) return who;
  who.mark = *byte;
  if (trace_all && !(task->flags & PF_KTHREAD)) who.mark |= CL_TRACED;
  return who;
}

// A process with one thread, born since the last listing. Most of these are gone before the next,
// and what they do among themselves would only fill the tables.
static __always_inline bool is_new_and_alone(struct task_struct* task) {
  return task->start_time > control.listed_ns && task->signal->nr_threads == 1;
}
