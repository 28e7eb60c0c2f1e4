// "Where threads wait".
#include <fmt/format.h>

#include <algorithm>

#include "conclevel/base/units.h"
#include "conclevel/view/call_path.h"
#include "conclevel/view/sections.h"
#include "conclevel/view/words.h"

namespace conclevel::view {
namespace {

constexpr double kFewestWaiters = 0.005;
constexpr int kPlaceColumn = 18;

Lines waiting_entry(const Waiting& group, const Report& report, const Style& style) {
  const bool idle = group.role == Role::work;
  const bool charged = group.finding && *group.finding < report.findings.size();
  const Ink ink = idle ? kDim : Ink{};
  Line lead(style, fmt::format("{:>7}  ", mean_words(group.waiters)), idle ? kDim : kBold);
  lead.add(label_of(group.role),
           charged ? Ink{level_hue(report.findings[*group.finding].level)} : ink);
  lead.pad_to(kPlaceColumn);

  std::string path = call_path(group.frames, group.site ? &*group.site : nullptr);
  // What an idle thread sleeps on is of no interest, unless nothing else is known of it.
  const std::string object =
      group.object && (!idle || path.empty()) ? shorten_names(group.object->name) : "";
  const std::string subject =
      join({object, charged ? fmt::format("(finding {})", *group.finding + 1) : ""}, " ");
  const bool bare = path.empty() && object.empty();
  if (bare) path = "no stack";

  Lines lines;
  const auto add = [&](const std::string& text, Ink text_ink) {
    if (text.empty()) return;
    append(lines,
           wrap(style, lines.empty() ? lead : Line(style).pad_to(kPlaceColumn), text, text_ink));
  };
  add(subject, ink);
  add(path, ink);
  if (bare || group.role == Role::unknown) add(group.reason, kDim);
  return lines;
}

// The groups that are idle, or the others, and a line for those that there is no room for.
Lines waiting_entries(const Report& report, bool idle, size_t limit, const Style& style) {
  Lines lines;
  size_t shown = 0;
  size_t others = 0;
  double other_waiters = 0;
  for (const Waiting& group : report.waiting) {
    if ((group.role == Role::work) != idle) continue;
    if (shown < limit && group.waiters >= kFewestWaiters) {
      ++shown;
      append(lines, waiting_entry(group, report, style));
    } else {
      ++others;
      other_waiters += group.waiters;
    }
  }
  if (other_waiters >= kFewestWaiters) {
    Line line(style, fmt::format("{:>7}  {}", mean_words(other_waiters), idle ? "idle" : ""), kDim);
    lines.push_back(line.pad_to(kPlaceColumn).add("in " + counted(others, "other place"), kDim));
  }
  return lines;
}

}  // namespace

Lines waiting_section(const Report& report, size_t limit, const Style& style) {
  Lines lines = waiting_entries(report, false, limit, style);
  append(lines, waiting_entries(report, true, lines.empty() ? limit : limit / 2, style));
  return lines;
}

}  // namespace conclevel::view
