#include "conclevel/view/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "conclevel/base/units.h"
#include "conclevel/view/call_path.h"
#include "conclevel/view/charts.h"
#include "conclevel/view/escape.h"
#include "conclevel/view/sections.h"
#include "conclevel/view/table.h"
#include "conclevel/view/words.h"

namespace conclevel {
namespace view {
namespace {

// The report is meant to be read to its end; the JSON has more.
constexpr size_t kFindingsShown = 5;
constexpr size_t kFindingsInFull = 3;
constexpr double kShareForFull = 0.05;
constexpr size_t kSitesShown = 2;
constexpr size_t kWaitsShown = 5;
constexpr size_t kThreadsShown = 4;

Lines findings_section(const Report& report, const Style& style) {
  Lines lines;
  size_t shown = 0;
  for (size_t i = 0; i < report.findings.size(); ++i) {
    const Finding& finding = report.findings[i];
    const bool blamed = &finding == culprit_of(report);
    if (i >= kFindingsShown && !blamed) continue;
    ++shown;
    append(lines, finding_heading(finding, Line(style, fmt::format("{}. ", i + 1)), style));
    if (blamed || !finding.cycle.empty() ||
        (i < kFindingsInFull && finding.share >= kShareForFull)) {
      const Style narrower{style.width - 1, style.colour, style.unicode};
      append(lines, indented(finding_facts(finding, kSitesShown, narrower), 1, style));
    } else if (!finding.sites.empty()) {
      append(lines, wrap(style, Line(style, "   in ", kDim),
                         site_words(finding.sites.front(), finding.stacks)));
    }
  }
  if (report.findings.size() > shown) {
    lines.emplace_back(
        style, counted(report.findings.size() - shown, "smaller finding") + "; --json lists them",
        kDim);
  }
  return lines;
}

Lines threads_section(const Report& report, const Style& style) {
  const Table<ThreadRow> table(thread_columns(), style);
  Lines lines;
  size_t busy = 0;
  size_t idle = 0;
  for (const ThreadRow& thread : report.threads) {
    // Among very many busy threads, each is active too little for a level.
    const bool resting = thread.main_use >= Use::io;
    if (!thread.level && resting && thread.time.lost() < 0.01 * report.seconds) {
      ++idle;
    } else if (++busy <= kThreadsShown) {
      if (lines.empty()) lines.push_back(table.titles().repaint(kDim));
      lines.push_back(table.row(thread));
    }
  }
  std::vector<std::string> rest;
  if (busy > kThreadsShown) rest.push_back(counted(busy - kThreadsShown, "more active thread"));
  if (idle > 0) rest.push_back(counted(idle, "idle thread"));
  if (!rest.empty()) {
    lines.emplace_back(style, (busy > 0 ? "        and " : "  ") + join(rest, " and "), kDim);
  }
  return lines;
}

Lines report_lines(const Report& report, const Style& style) {
  Lines lines = headline(verdict_title(report, style), report.summary, style);
  append(lines, bottleneck_lines(report, style));
  lines.push_back(impact_line(report, style));
  if (report.longest_stall) {
    append(lines, wrap(style, Line(style, "Longest stall: "), stall_words(*report.longest_stall)));
  }
  add_section(lines,
              report.impact ? "Where thread time went (shares are of active time)"
                            : "Where thread time went",
              time_chart(report, style), style);
  add_section(lines, kWaitingHeading, waiting_section(report, kWaitsShown, style), style);
  Lines evidence = bullets(report.evidence, style);
  append(evidence, events_section(report, style));
  add_section(lines, "Evidence", evidence, style);
  add_section(lines, "Phases", phases_section(report, style), style);
  add_section(lines, "Findings", findings_section(report, style), style);
  add_section(lines, "Threads", threads_section(report, style), style);
  add_section(lines, "Hardware counters", counters_section(report, style), style);
  add_section(lines, "Notes", limits_section(report, style), style);
  lines.emplace_back(style);
  for (const std::string& sentence : provenance_words(report)) {
    append(lines, wrap(style, Line(style), sentence, kDim));
  }
  return lines;
}

}  // namespace
}  // namespace view

std::string to_text(const Report& report, const Style& style) {
  return view::print(view::report_lines(report, style), style);
}

std::string verdict_line(const Report& report, bool unicode) {
  const std::string title = view::state_title(report.state, report.level);
  return escape(report.summary.empty() ? title : title + ": " + report.summary, unicode);
}

}  // namespace conclevel
