#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "conclevel/base/fd.h"

namespace conclevel {

inline Fd open_perf_event(perf_event_attr attributes, int pid, int cpu) {
  attributes.size = sizeof attributes;
  return Fd(static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

}  // namespace conclevel
