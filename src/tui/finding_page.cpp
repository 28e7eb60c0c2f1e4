// Everything about one finding.
#include "conclevel/view/charts.h"
#include "conclevel/view/sections.h"
#include "src/tui/body.h"

namespace conclevel::tui {

Body finding_body(const Session& session, const Finding& finding) {
  using namespace view;
  constexpr size_t kEntries = 8;
  const Style style = pane_style(session.style);
  Body body;
  body.head = finding_heading(finding, Line(style), session.style);
  if (session.finding_gone && !session.process_gone) {
    body.head.emplace_back(style, "Not in this refresh. This is how it was last seen.", kWarning);
  } else {
    body.head.emplace_back(style);
  }

  Lines facts = finding_facts(finding, kEntries, style);
  add_section(facts, "Cache line (W written, r read), by thread",
              line_picture(finding.line_map, style), style);
  if (finding.waits) {
    add_section(facts, "How long the sleeps were", wait_histogram(*finding.waits, style), style);
  }

  Lines stacks;
  add_section(stacks, finding.waits ? "Waiters' stacks" : "Stacks",
              stacks_section(finding.stacks, style), style);
  add_section(stacks, "Holders' and wakers' stacks", stacks_section(finding.holder_stacks, style),
              style);
  add_section(stacks, "What the holder runs meanwhile", stacks_section(finding.work_stacks, style),
              style);
  if (stacks.empty()) {
    stacks = wrap(style, Line(style),
                  session.replaying()
                      ? "No stacks were recorded: top takes them only for the process that is open."
                      : "No stacks yet: they are taken while a process is open.",
                  kDim);
  }
  body.text = panes(facts, stacks, session.style);
  return body;
}

}  // namespace conclevel::tui
