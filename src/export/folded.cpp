#include "conclevel/export/folded.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "conclevel/view/escape.h"
#include "src/export/stack_costs.h"

namespace conclevel {
namespace {

// The format has no way to quote its separator.
std::string folded_name(std::string_view name) {
  std::string safe = escape(name);
  std::replace(safe.begin(), safe.end(), ';', ':');
  return safe;
}

std::string folded_frames(const Stack& frames) {
  std::string path;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    path += ';' + folded_name(describe(*frame));
  }
  return path;
}

}  // namespace

std::string to_folded(const Report& report) {
  const std::string root = folded_name(report.comm.empty() ? "process" : report.comm);
  std::map<std::string, double> microseconds;
  for (const StackCost& cost : lost_by_waiter(report)) {
    const Finding& finding = *cost.finding;
    microseconds[fmt::format("{}{};[L{} {} {}]", root, folded_frames(cost.frames), finding.level,
                             name_of(finding.pattern), folded_name(finding.object.name))] +=
        1e6 * cost.seconds;
  }
  // A branch for each role keeps them apart from the lost time.
  for (const StackCost& cost : waits_by_stack(report)) {
    if (cost.finding != nullptr) continue;
    const Waiting& group = *cost.waiting;
    microseconds[fmt::format(
        "{};[wait {}]{}{}", root, name_of(group.role), folded_frames(cost.frames),
        group.object ? ";[on " + folded_name(group.object->name) + "]" : "")] += 1e6 * cost.seconds;
  }
  std::string out;
  for (const auto& [path, weight] : microseconds) {
    if (weight >= 1) out += fmt::format("{} {:.0f}\n", path, weight);
  }
  return out;
}

}  // namespace conclevel
