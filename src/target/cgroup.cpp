#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <filesystem>
#include <set>

#include "conclevel/base/error.h"
#include "conclevel/base/fd.h"
#include "conclevel/target/procfs.h"
#include "src/target/text/cgroups.h"
#include "src/target/text/scan.h"

namespace conclevel {
namespace {

std::string text_of(const std::string& path) {
  return read_file(path).value_or("");
}

// Cgroups come and go meanwhile, so errors below the top are not errors.
void collect_members(const std::filesystem::path& directory, std::set<Pid>& members) {
  const std::string text = text_of(directory / "cgroup.procs");
  for (std::string_view rest = text; !rest.empty();) {
    // A member outside our PID namespace is listed as 0.
    const Pid pid = target::to_number<Pid>(target::take_until(rest, '\n')).value_or(0);
    if (pid > 0) members.insert(pid);
  }
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code gone;
    if (entry->is_directory(gone)) collect_members(entry->path(), members);
  }
}

}  // namespace

std::vector<Pid> cgroup_processes(const std::string& directory) {
  struct statfs system {};
  const bool is_cgroup =
      statfs((directory + "/cgroup.procs").c_str(), &system) == 0 &&
      (system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC);
  if (!is_cgroup) {
    throw Error(directory +
                " is not a cgroup; give a directory that has a cgroup.procs, such as "
                "/sys/fs/cgroup/system.slice/NAME.service");
  }
  std::set<Pid> members;
  collect_members(directory, members);
  return {members.begin(), members.end()};
}

std::optional<CpuQuota> cpu_quota_of(Pid pid) {
  const auto cgroup = target::parse_cpu_cgroup(text_of(fmt::format("/proc/{}/cgroup", pid)));
  if (!cgroup) return std::nullopt;
  std::optional<CpuQuota> tightest;
  for (const auto& level : target::cgroup_levels(text_of("/proc/self/mountinfo"), *cgroup)) {
    const auto cpus =
        target::parse_cpu_limit(cgroup->v1 ? text_of(level.directory + "/cpu.cfs_quota_us") + " " +
                                                 text_of(level.directory + "/cpu.cfs_period_us")
                                           : text_of(level.directory + "/cpu.max"));
    if (cpus && (!tightest || *cpus < tightest->cpus)) {
      tightest = CpuQuota{level.cgroup, level.directory, *cpus};
    }
  }
  return tightest;
}

std::optional<double> throttled_seconds(const CpuQuota& quota) {
  return target::parse_throttled_seconds(text_of(quota.directory + "/cpu.stat"));
}

}  // namespace conclevel
