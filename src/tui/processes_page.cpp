// The first page: every process, and a preview of the selected one.
#include <fmt/format.h>

#include "conclevel/base/units.h"
#include "conclevel/view/charts.h"
#include "conclevel/view/sections.h"
#include "conclevel/view/words.h"
#include "src/tui/table_body.h"

namespace conclevel::tui {
namespace {

using namespace view;

// Fixed for a screen's size, so that the list does not jump as the selection moves.
size_t preview_height(int height) {
  if (height < 16) return 0;
  return height < 30 ? 4 : std::min(height / 2, 16);
}

Line preview_rule(const Report& report, const Style& style) {
  const char* dash = style.unicode ? "─" : "-";
  Line line(style);
  line.repeat(dash, 2, kDim).add(" " + report.comm, kBold);
  line.add(fmt::format(" ({}), CPU {} ", identity_words(report),
                       human_share(per_second(report.cpu, report.seconds))));
  return line.repeat(dash, style.width - line.width(), kDim);
}

Lines preview(const Report& report, const Style& screen) {
  const Style style = pane_style(screen);
  Lines verdict = steady_verdict(report, style);
  add_section(verdict, "Where thread time went", time_chart(report, style), style);
  Lines culprit;
  if (const Finding* finding = culprit_of(report)) {
    culprit = finding_heading(*finding, Line(style), style);
    append(culprit, finding_facts(*finding, 2, style));
  } else {
    add_section(culprit, kWaitingHeading, waiting_section(report, 2, style), style);
    add_section(culprit, "Evidence", bullets(report.evidence, style), style);
  }
  Lines lines{preview_rule(report, screen)};
  append(lines, panes(verdict, culprit, screen));
  return lines;
}

// A heading is not left on the last line without its text.
void fit_preview(Lines& lines, size_t height, const Style& style) {
  if (lines.size() > height && height >= 2 && lines[height - 2].width() == 0)
    lines[height - 1] = Line(style);
  lines.resize(height, Line(style));
}

}  // namespace

Body processes_body(const Session& session) {
  const Style& style = session.style;
  Body body;
  if (!session.overview) {
    body.text = {Line(style), Line(style, "  Tracing. The first refresh is on its way.", kDim)};
    return body;
  }
  body.head = overview_section(*session.overview, style);
  const auto rows = arrange(session.overview->processes, session.cursor());
  set_table(body, process_columns(), "LOST", rows, session);
  if (session.overview->processes.empty()) body.text = {Line(style, "  No processes.", kDim)};
  if (session.cursor().row < rows.size()) {
    body.foot = preview(rows[session.cursor().row]->report, style);
  }
  fit_preview(body.foot, preview_height(session.height), style);
  return body;
}

}  // namespace conclevel::tui
