#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The text files that describe the CPU controller, under cgroup v1 and v2.
namespace conclevel::target {

struct CpuCgroup {
  std::string path;
  bool v1 = false;
};
// /proc/PID/cgroup. Where both versions are in use, a v1 CPU controller is the only one.
std::optional<CpuCgroup> parse_cpu_cgroup(std::string_view text);

struct CgroupLevel {
  std::string cgroup;
  std::string directory;
};
// From /proc/self/mountinfo: the cgroup and then its ancestors, as far as they are mounted.
std::vector<CgroupLevel> cgroup_levels(std::string_view mountinfo, const CpuCgroup& cgroup);

// "QUOTA PERIOD", as in cpu.max, in CPUs. Empty if there is no limit.
std::optional<double> parse_cpu_limit(std::string_view text);
// cpu.stat
std::optional<double> parse_throttled_seconds(std::string_view text);

}  // namespace conclevel::target
