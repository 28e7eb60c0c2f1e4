#pragma once

#include "conclevel/model/snapshot.h"
#include "src/capture/host.h"

namespace conclevel {

// What a process's cgroup says of it: its unit or container, and its CPU quota. A process is seldom
// moved, so these are looked up only now and then.
class CgroupFacts {
 public:
  // Call it once a slice. Only a `busy` process can be held back by a quota. `age` is the
  // process's.
  void add_to(ProcessSlice& slice, Host& host, bool busy, double age);

 private:
  Service service_;
  int slices_to_service_check_ = 0;
  std::optional<CpuQuota> quota_;
  double throttled_ = 0;
  int slices_to_quota_check_ = 0;
};

}  // namespace conclevel
