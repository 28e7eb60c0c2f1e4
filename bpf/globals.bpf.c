// The one definition of everything in maps.h.
#define CL_DEFINE_GLOBALS
#include "identity.h"

// The kernel offers its tracing helpers only to programs with a GPL-compatible licence.
char LICENSE[] SEC("license") = "Dual MIT/GPL";

// Run once by the tracer, in its own context, before anything is attached.
SEC("raw_tp")
int learn_namespace(void* ctx) {
  struct pid* pid = bpf_get_current_task_btf()->thread_pid;
  own_tgid = bpf_get_current_task_btf()->tgid;
  own_level = pid->level;
  own_namespace = (__u64)upid_at(pid, own_level).ns;
  return 0;
}
