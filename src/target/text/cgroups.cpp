#include "src/target/text/cgroups.h"

#include <cstdint>

#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

bool lists_cpu(std::string_view list) {
  while (!list.empty()) {
    if (take_until(list, ',') == "cpu") return true;
  }
  return false;
}

// mountinfo writes a space as \040. The root becomes "", so that paths can be joined.
std::string mount_path(std::string_view text) {
  std::string path;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto code = text[i] == '\\' ? to_number<int>(text.substr(i + 1, 3), 8) : std::nullopt;
    path += code ? static_cast<char>(*code) : text[i];
    if (code) i += 3;
  }
  return path == "/" ? "" : path;
}

}  // namespace

std::optional<CpuCgroup> parse_cpu_cgroup(std::string_view text) {
  std::optional<CpuCgroup> unified;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const std::string_view hierarchy = take_until(line, ':');
    const std::string_view controllers = take_until(line, ':');
    if (!line.starts_with('/')) continue;
    if (lists_cpu(controllers)) return CpuCgroup{std::string(line), true};
    if (hierarchy == "0") unified = CpuCgroup{std::string(line), false};
  }
  return unified;
}

std::vector<CgroupLevel> cgroup_levels(std::string_view mountinfo, const CpuCgroup& cgroup) {
  std::vector<CgroupLevel> best;
  const std::string within = cgroup.path == "/" ? "/" : cgroup.path + "/";
  while (!mountinfo.empty()) {
    std::string_view line = take_until(mountinfo, '\n');
    for (int skipped = 0; skipped < 3; ++skipped) take_word(line);
    const std::string root = mount_path(take_word(line));
    const std::string point = mount_path(take_word(line));
    while (!line.empty() && take_word(line) != "-") continue;
    const std::string_view type = take_word(line);
    take_word(line);
    if (cgroup.v1 ? type != "cgroup" || !lists_cpu(line) : type != "cgroup2") continue;
    // A cgroup outside our cgroup namespace begins with "/..", and is not under this mount.
    if (!within.starts_with(root + "/") || has_part(within.substr(root.size()), "/../")) continue;

    std::vector<CgroupLevel> levels;
    for (size_t end = within.size() - 1;; end = within.rfind('/', end - 1)) {
      levels.push_back({end == 0 ? "/" : within.substr(0, end),
                        point + within.substr(root.size(), end - root.size())});
      if (end == root.size()) break;
    }
    if (levels.size() > best.size()) best = std::move(levels);
  }
  return best;
}

std::optional<double> parse_cpu_limit(std::string_view text) {
  const auto quota = to_number<std::int64_t>(trimmed(take_word(text)));
  const auto period = to_number<std::int64_t>(trimmed(text));
  if (!quota || !period || *quota <= 0 || *period <= 0) return std::nullopt;
  return static_cast<double>(*quota) / static_cast<double>(*period);
}

std::optional<double> parse_throttled_seconds(std::string_view text) {
  if (auto us = to_number<std::uint64_t>(value_after(text, "throttled_usec "))) return *us / 1e6;
  if (auto ns = to_number<std::uint64_t>(value_after(text, "throttled_time "))) return *ns / 1e9;
  return std::nullopt;
}

}  // namespace conclevel::target
