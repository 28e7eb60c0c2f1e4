#include "src/capture/host.h"

#include <unistd.h>

#include "conclevel/base/clock.h"
#include "conclevel/target/service.h"
#include "src/capture/giving_way.h"
#include "src/capture/image_inspector.h"

namespace conclevel {
namespace {

class ProcHost final : public Host {
 public:
  explicit ProcHost(bool debuginfod) : options_{.debuginfod = debuginfod} {}

  std::unique_ptr<Inspector> inspect(Pid pid) override {
    return std::make_unique<ImageInspector>(pid, options_);
  }
  std::optional<ProcessStatus> process_status(Pid pid) override {
    return conclevel::process_status(pid);
  }
  std::vector<Pid> descendants_of(Pid pid) override { return conclevel::descendants_of(pid); }
  std::vector<Pid> cgroup_processes(const std::string& directory) override {
    return conclevel::cgroup_processes(directory);
  }
  Service service_of(Pid pid) override { return conclevel::service_of(pid); }
  std::optional<CpuQuota> cpu_quota_of(Pid pid) override { return conclevel::cpu_quota_of(pid); }
  std::optional<double> throttled_seconds(const CpuQuota& quota) override {
    return conclevel::throttled_seconds(quota);
  }
  MachineTime machine_time() override { return conclevel::machine_time(); }
  int cpus() override { return cpus_; }
  Pid own_pid() override { return getpid(); }
  double own_cpu_seconds() override { return conclevel::own_cpu_seconds(); }
  void give_way(double patience, double asleep) override { giving_way_.begin(patience, asleep); }
  void stop_giving_way() override { giving_way_.end(); }

 private:
  Image::Options options_;
  int cpus_ = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  GivingWay giving_way_;
};

}  // namespace

std::unique_ptr<Host> this_host(bool debuginfod) {
  return std::make_unique<ProcHost>(debuginfod);
}

}  // namespace conclevel
