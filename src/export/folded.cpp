#include "conclevel/export/folded.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "conclevel/view/escape.h"

namespace conclevel {
namespace {

// The format has no way to quote its separator.
std::string folded_name(std::string_view name) {
  std::string safe = escape(name);
  std::replace(safe.begin(), safe.end(), ';', ':');
  return safe;
}

// A finding without stacks still has its time, under its site if it has one.
std::vector<WeightedStack> stacks_of(const Finding& finding) {
  if (!finding.stacks.empty()) return finding.stacks;
  return {{finding.sites.empty() ? Stack{} : Stack{finding.sites.front()}, 1}};
}

}  // namespace

std::string to_folded(const Report& report) {
  std::map<std::string, double> microseconds;
  for (const Finding& finding : report.findings) {
    const std::string leaf = folded_name(
        fmt::format("[L{} {} {}]", finding.level, name_of(finding.pattern), finding.object.name));
    const std::vector<WeightedStack> stacks = stacks_of(finding);
    // Only the commonest stacks are listed; they share all of the finding's time.
    double listed = 0;
    for (const WeightedStack& stack : stacks) listed += stack.share;
    for (const WeightedStack& stack : stacks) {
      std::string path = folded_name(report.comm.empty() ? "process" : report.comm);
      for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
        path += ';' + folded_name(describe(*frame));
      }
      path += ';' + leaf;
      if (listed > 0) microseconds[path] += 1e6 * finding.seconds * stack.share / listed;
    }
  }
  std::string out;
  for (const auto& [path, weight] : microseconds) {
    if (weight >= 1) out += fmt::format("{} {:.0f}\n", path, weight);
  }
  return out;
}

}  // namespace conclevel
