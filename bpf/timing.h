// Counts the runs of each group's hooks, and times some. With cold caches a hook takes several
// times as long as it does in a loop, so only the running trace can say what it costs.
#pragma once

#include "maps.h"

// A run that seems longer was interrupted.
enum { LONGEST_RUN_NS = 8000 };

// The start is kept in memory: in a variable, it would double the paths that the verifier follows.
static __always_inline struct cl_cpu* enter_hook(enum cl_group group) {
  struct cl_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  cpu->hits[group]++;
  if (++cpu->runs_untimed[group] >= CL_RUNS_PER_TIMING) {
    cpu->runs_untimed[group] = 0;
    cpu->run_began_ns[group] = bpf_ktime_get_ns();
  }
  return cpu;
}

static __always_inline int leave_hook(struct cl_cpu* cpu, enum cl_group group) {
  __u64 began = *(volatile __u64*)&cpu->run_began_ns[group];
  if (began == 0) return 0;
  cpu->run_began_ns[group] = 0;
  __u64 took = bpf_ktime_get_ns() - began;
  cpu->timed_ns[group] += took < LONGEST_RUN_NS ? took : LONGEST_RUN_NS;
  return 0;
}
