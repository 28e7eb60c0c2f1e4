#pragma once

#include <memory>

#include "conclevel/target/procfs.h"
#include "src/capture/inspector.h"

namespace conclevel {

// All that capture asks of the machine, apart from the Probe. procfs.h and service.h say what each
// call means.
class Host {
 public:
  virtual ~Host() = default;

  // Reads the memory map of the program that the process runs now, and opens its files.
  virtual std::unique_ptr<Inspector> inspect(Pid pid) = 0;
  virtual std::optional<ProcessStatus> process_status(Pid pid) = 0;
  virtual std::vector<Pid> descendants_of(Pid pid) = 0;
  virtual std::vector<Pid> cgroup_processes(const std::string& directory) = 0;
  virtual Service service_of(Pid pid) = 0;
  virtual std::optional<CpuQuota> cpu_quota_of(Pid pid) = 0;
  virtual std::optional<double> throttled_seconds(const CpuQuota& quota) = 0;
  virtual MachineTime machine_time() = 0;
  virtual int cpus() = 0;  // that are online

  virtual Pid own_pid() = 0;
  virtual double own_cpu_seconds() = 0;
  // See GivingWay.
  virtual void give_way(double patience, double asleep) = 0;
  virtual void stop_giving_way() = 0;
};

std::unique_ptr<Host> this_host(bool debuginfod);

}  // namespace conclevel
