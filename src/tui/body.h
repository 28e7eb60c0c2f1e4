#pragma once

#include <functional>

#include "conclevel/view/table.h"
#include "src/tui/session.h"

namespace conclevel::tui {

// A click on these columns of line `y` stands for `key`.
struct Hotspot {
  int y = 0;
  int x = 0;
  int width = 0;
  Key key;
};

// The current page, between the title bar and the key bar. From the top: `head`, the table's
// titles, then the table's rows and `text`, which scroll together, then `foot`. It points into the
// Session that it was made from.
struct Body {
  view::Lines head;
  std::vector<Hotspot> hotspots;  // in `head`
  std::vector<view::Slot> slots;  // empty without a table
  size_t sorted_by = 0;
  std::vector<std::string> ids;
  std::function<view::Line(size_t)> row;  // made on demand: there may be thousands
  view::Lines text;
  view::Lines foot;

  size_t length() const { return ids.size() + text.size(); }
  // The scrolling lines that fit on a screen of this height.
  size_t room(int height) const;
};

Body body_of(const Session& session);

// One for each page.
Body processes_body(const Session& session);
Body summary_body(const Session& session, const ProcessView& process);
Body threads_body(const Session& session, const ProcessView& process);
Body history_body(const Session& session, const ProcessView& process);
Body finding_body(const Session& session, const Finding& finding);
Body help_body(const Session& session);

// The verdict in three lines, cut and not wrapped, so that nothing below it moves at a refresh.
view::Lines steady_verdict(const Report& report, const Style& style);

// Prose is set in panes: two side by side on a wide screen, else one below the other.
Style pane_style(const Style& screen);
view::Lines panes(view::Lines first, const view::Lines& second, const Style& screen);

}  // namespace conclevel::tui
