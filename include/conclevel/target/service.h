#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conclevel/model/basics.h"

// Units and containers, as the names of cgroups give them away. No daemon is asked.
namespace conclevel {

// The innermost container on a cgroup's path, and the innermost unit inside that.
Service service_at(std::string_view cgroup_path);
// From the text of /proc/PID/cgroup.
Service service_in(std::string_view proc_cgroup);
// Empty once the process is gone.
Service service_of(Pid pid);

// The cgroup of one unit or of one container, so only one member of `service` is set.
struct ServiceCgroup {
  Service service;
  std::string directory;
  std::vector<Pid> processes;  // in it and below it; never empty
};
// All that have a process in our PID namespace. A slice counts as a unit here.
std::vector<ServiceCgroup> service_cgroups();

}  // namespace conclevel
