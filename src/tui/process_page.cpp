// The three tabs of one process.
#include <fmt/format.h>

#include "conclevel/base/units.h"
#include "conclevel/view/charts.h"
#include "conclevel/view/sections.h"
#include "conclevel/view/words.h"
#include "src/tui/table_body.h"

namespace conclevel::tui {
namespace {

using namespace view;

constexpr size_t kWaitsListed = 10;

Body tabbed_body(const Session& session, const Report& report) {
  const Style& style = session.style;
  Body body;
  body.head = steady_verdict(report, style);

  const std::array<std::pair<Page, std::string>, 3> tabs{{
      {Page::summary, fmt::format(" Findings ({}) ", report.findings.size())},
      {Page::threads, fmt::format(" Threads ({}) ", report.threads.size())},
      {Page::history, " History "},
  }};
  Line line(style);
  for (const auto& [page, title] : tabs) {
    const bool open = page == session.page;
    body.hotspots.push_back({static_cast<int>(body.head.size()),
                             line.width(),
                             static_cast<int>(title.size()) + 2,
                             {Key::pick_page, static_cast<int>(page)}});
    line.add(open ? "[" : " ", kHeading).add(title, open ? kHeading : Ink{});
    line.add(open ? "]" : " ", kHeading);
  }
  body.head.push_back(line);
  return body;
}

// A row for each level, a column for each refresh.
Lines history_chart(const std::vector<std::optional<int>>& history, const Style& style) {
  constexpr int kMargin = 24;
  const size_t room = std::max(style.width - kMargin - 1, 1);
  const auto shown = std::span(history).last(std::min(history.size(), room));
  const int cell = std::min<size_t>(room / std::max<size_t>(shown.size(), 1), 2);
  Lines lines;
  for (int level = kLevels - 1; level >= -1; --level) {
    const std::optional<int> row = level >= 0 ? std::optional(level) : std::nullopt;
    const Ink ink{hue_of(State::classified, row)};
    Line line(style, row ? fmt::format("  {} {}", level, level_name(level)) : "    no level", ink);
    line.pad_to(kMargin);
    for (const std::optional<int>& past : shown) {
      if (past == row) {
        line.repeat(style.unicode ? "■" : "#", cell, ink);
      } else {
        line.repeat(style.unicode ? "·" : ".", cell, kDim);
      }
    }
    lines.push_back(line);
  }
  return lines;
}

}  // namespace

Body summary_body(const Session& session, const ProcessView& process) {
  const Report& report = process.report;
  Body body = tabbed_body(session, report);
  set_table(body, finding_columns(), "SHARE", arrange(report.findings, session.cursor()), session);
  if (report.findings.empty()) body.text = {Line(session.style, "  No findings.", kDim)};

  const Style style = pane_style(session.style);
  Lines time;
  add_section(
      time, "Bottleneck",
      indented(bottleneck_lines(report, {style.width - 2, style.colour, style.unicode}), 2, style),
      style);
  add_section(time, kWaitingHeading, waiting_section(report, kWaitsListed, style), style);
  add_section(time, "Where thread time went", time_chart(report, style), style);
  add_section(time, "Hardware counters", counters_section(report, style), style);
  Lines evidence = bullets(report.evidence, style);
  append(evidence, events_section(report, style));
  Lines words;
  add_section(words, "Who waits for whom", graph_section(report.graph, style), style);
  add_section(words, "Evidence", evidence, style);
  add_section(words, "Notes", limits_section(report, style), style);
  body.text.emplace_back(style);
  append(body.text, panes(time, words, session.style));
  return body;
}

Body threads_body(const Session& session, const ProcessView& process) {
  Body body = tabbed_body(session, process.report);
  set_table(body, thread_columns(), "LOST", arrange(process.report.threads, session.cursor()),
            session);
  return body;
}

Body history_body(const Session& session, const ProcessView& process) {
  const Style& style = session.style;
  Body body = tabbed_body(session, process.report);
  body.text.emplace_back(style);
  body.text.emplace_back(style, "The level at each recent refresh, the newest last", kHeading);
  append(body.text, history_chart(process.history, style));
  return body;
}

}  // namespace conclevel::tui
