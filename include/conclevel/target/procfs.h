#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conclevel/model/basics.h"

// Facts about processes, from /proc and the cgroup file systems. Empty once a process is gone.
namespace conclevel {

struct ProcessStatus {
  Pid pid = 0;  // of the process, also when asked about a thread
  Pid parent = 0;
  Pid innermost_pid = 0;  // as the process sees itself
  std::string name;
  bool kernel_thread = false;
  bool zombie = false;  // every thread has exited, not only the first
  bool narrow = false;  // a 32-bit program; only set by process_status(id, true)
};
std::optional<ProcessStatus> process_status(Pid id, bool with_width = false);

// Children, their children and so on.
std::vector<Pid> descendants_of(Pid pid);
// The processes in a cgroup's directory and below it. Throws Error if it is not a cgroup.
std::vector<Pid> cgroup_processes(const std::string& directory);

// Seconds since boot, over all CPUs: those that they ran, and those that they wanted to run but a
// hypervisor gave to others. Zeros if they cannot be read.
struct MachineTime {
  double busy = 0;
  double stolen = 0;
};
MachineTime machine_time();

// The tightest CPU quota over a process, in its cgroup or above, under cgroup v1 or v2.
struct CpuQuota {
  std::string cgroup;  // as /proc/PID/cgroup names it
  std::string directory;
  double cpus = 0;
};
std::optional<CpuQuota> cpu_quota_of(Pid pid);
// For how long it has throttled its members so far, summed over CPUs.
std::optional<double> throttled_seconds(const CpuQuota& quota);

}  // namespace conclevel
