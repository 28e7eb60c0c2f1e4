#include "conclevel/view/diff.h"

#include <fmt/format.h>

#include "conclevel/base/units.h"
#include "conclevel/view/sections.h"
#include "conclevel/view/text.h"
#include "conclevel/view/words.h"

namespace conclevel {
namespace view {
namespace {

Lines bottleneck_change(const Comparison& comparison, const Style& style) {
  Lines lines;
  if (const std::string move = move_words(comparison); !move.empty()) {
    lines = wrap(style, Line(style), move, kBold);
  }
  if (const std::string gain = gain_comparison_words(comparison); !gain.empty()) {
    append(lines, wrap(style, Line(style), gain));
  }
  return lines;
}

Lines change_lines(const Report& before, const Report& after, const Style& style) {
  const auto title = [&](const Report& report) {
    return Line(style, state_title(report.state, report.level),
                {hue_of(report.state, report.level), true});
  };
  const auto impact = [](const Report& report) {
    return report.impact ? human_share(*report.impact) : "none";
  };
  Line impacts(style, "Impact ");
  impacts.add(impact(before) + " -> " + impact(after), kBold);
  if (before.impact && after.impact) {
    impacts.add(fmt::format(" ({:+.0f} points)", 100 * (*after.impact - *before.impact)));
  }
  Lines lines{title(before).add(" -> ").add(title(after)), impacts, Line(style)};
  for (const Report* report : {&before, &after}) {
    append(lines,
           wrap(style, Line(style, report == &before ? "Before  " : "After   ", kDim),
                fmt::format("{} [{}, {}, {} confidence]", verdict_line(*report, true), report->comm,
                            human_duration(report->seconds), name_of(report->confidence))));
  }
  return lines;
}

Lines diff_entry(const Finding& finding, const char* mark, const Style& style) {
  Lines lines = finding_heading(finding, Line(style, mark), style);
  if (!finding.sites.empty()) {
    append(lines, wrap(style, Line(style, "    in ", kDim), brief(finding.sites.front())));
  }
  return lines;
}

Lines single_entries(const std::vector<const Finding*>& findings, const char* mark,
                     const Style& style) {
  Lines lines;
  for (const Finding* finding : findings) append(lines, diff_entry(*finding, mark, style));
  return lines;
}

Lines paired_entries(const std::vector<Matching::Pair>& pairs, const char* mark,
                     const Style& style) {
  Lines lines;
  for (const auto& [was, is] : pairs) {
    append(lines, diff_entry(*is, mark, style));
    append(lines, wrap(style, Line(style, "    was ", kDim),
                       fmt::format("level {}, {}: {}", was->level, human_share(was->share),
                                   describe(was->pattern))));
  }
  return lines;
}

}  // namespace
}  // namespace view

std::string diff_text(const Comparison& comparison, const Style& style) {
  using namespace view;
  const auto& [before, after, throughputs] = comparison;
  const Matching matching = match_findings(before, after);
  Lines lines = bottleneck_change(comparison, style);
  append(lines, change_lines(before, after, style));
  add_section(lines, "Gone", single_entries(matching.gone, "  - ", style), style);
  add_section(lines, "New", single_entries(matching.added, "  + ", style), style);
  add_section(lines, "Changed", paired_entries(matching.changed, "  ~ ", style), style);
  add_section(lines, "Unchanged", paired_entries(matching.unchanged, "  = ", style), style);
  return print(lines, style);
}

}  // namespace conclevel
