#include "src/tui/picture.h"

#include <fmt/format.h>

#include <algorithm>

#include "conclevel/view/words.h"

namespace conclevel::tui {
namespace {

using namespace view;

constexpr Ink kBadge{Hue::level2, true, true};

Line status(const Session& session) {
  Line line(session.style);
  if (session.process && (session.process->exited || session.process_gone)) {
    // A recording may be wound back to before the process began.
    line.add(session.process->exited || !session.replaying() ? " EXITED " : " ABSENT ", kBadge);
    line.add(" ");
  } else if (session.finished) {
    line.add(" ALL EXITED ", kBadge).add(" ");
  }
  if (session.paused) line.add(" PAUSED ", kBadge).add(" ");
  if (session.replaying()) {
    line.add(fmt::format("replay {}/{}", session.position + 1, session.recorded), kBold);
  } else {
    line.add(fmt::format("every {:g} s", session.interval), kDim);
  }
  if (session.overview) {
    const bool dated = session.replaying() && (!session.process || session.style.width >= 100);
    line.add("  " + local_time(session.overview->time, dated ? "%F %T" : "%T"));
  }
  return line;
}

Line title_bar(const Session& session) {
  const char* arrow = session.style.unicode ? " › " : " > ";
  Line line(session.style, "conclevel", kHeading);
  if (session.page == Page::help) {
    line.add(arrow, kDim).add("help", kBold);
  } else if (session.process) {
    line.add(arrow, kDim).add(session.process->report.comm, kBold);
    line.add(" (" + identity_words(session.process->report) + ")");
    if (session.finding) line.add(arrow, kDim).add(session.finding->object.name, kBold);
  } else {
    line.add("  " + join({session.overview ? session.overview->host : "", session.source}, ", "));
  }
  const Line right = status(session);
  return line.fit(std::max(session.style.width - right.width() - 1, 0)).add(" ").add(right);
}

void add_titles(Picture& picture, const Body& body, const Session& session) {
  constexpr Ink kTitles{Hue::accent, false, true};
  const Style& style = session.style;
  const char* mark = style.unicode ? "▾" : "v";
  if (session.cursor().reverse) mark = style.unicode ? "▴" : "^";
  Line line(style);
  for (const Slot& slot : body.slots) {
    const auto length = static_cast<int>(slot.heading.title.size());
    line.pad_to(slot.x + (slot.heading.kind == Heading::number ? slot.width - length : 0), kTitles);
    if (slot.column == body.sorted_by) {
      line.add(std::string(slot.heading.title) + mark, {Hue::plain, true, true});
    } else {
      line.add(slot.heading.title, kTitles);
    }
    picture.hotspots.push_back({static_cast<int>(picture.lines.size()),
                                slot.x,
                                slot.width + 1,
                                {Key::pick_column, static_cast<int>(slot.column)}});
  }
  picture.lines.push_back(line.pad_to(style.width, kTitles));
}

void add_scrolling_part(Picture& picture, const Body& body, const Session& session) {
  const Cursor& cursor = session.cursor();
  for (size_t i = cursor.top; i < cursor.top + body.room(session.height); ++i) {
    const auto y = static_cast<int>(picture.lines.size());
    if (i < body.ids.size()) {
      if (i == cursor.row) picture.selected = y;
      picture.hotspots.push_back({y, 0, session.style.width, {Key::pick_row, static_cast<int>(i)}});
      picture.lines.push_back(body.row(i));
    } else {
      picture.lines.push_back(i < body.length() ? body.text[i - body.ids.size()]
                                                : Line(session.style));
    }
  }
}

struct Hint {
  const char* name;
  std::string label;
  Key key;
};

// The most useful first, since a narrow screen drops the last.
std::vector<Hint> hints_for(const Session& session, const Body& body) {
  std::vector<Hint> hints{{"q", "quit", typed('q')}};
  if (session.page == Page::help) return {hints[0], {"Esc", "back", {Key::escape}}};
  hints.push_back({"h", "help", typed('h')});
  const std::string& filter = session.cursor().filter;
  if (!filter.empty()) hints.push_back({"/", "filter: " + filter, typed('/')});
  if (!body.ids.empty() && session.page != Page::threads) {
    hints.push_back({"Enter", "open", {Key::enter}});
  }
  if (session.process) hints.push_back({"Esc", "back", {Key::escape}});
  if (session.process && !session.finding) hints.push_back({"Tab", "tabs", {Key::tab}});
  hints.push_back({"Space", session.paused ? "go on" : "pause", typed(' ')});
  if (session.replaying()) {
    hints.push_back({session.style.unicode ? "← →" : "<- ->", "step", {Key::right}});
    hints.push_back({"g", "go to", typed('g')});
  }
  if (!body.slots.empty()) {
    if (filter.empty()) hints.push_back({"/", "filter", typed('/')});
    hints.push_back({"< >", "sort", typed('>')});
    hints.push_back({"R", "reverse", typed('R')});
  }
  hints.push_back({"d", "interval", typed('d')});
  return hints;
}

Line key_bar(Picture& picture, const Body& body, const Session& session) {
  const Style& style = session.style;
  const bool more = session.cursor().top + body.room(session.height) < body.length();
  const Line end(style, !more ? "" : style.unicode ? "↓ more" : "v more", kWarning);
  Line line(style);
  for (const Hint& hint : hints_for(session, body)) {
    const Line button = Line(style, hint.name, kHeading).add(" " + hint.label + "  ");
    if (line.width() + button.width() > style.width - end.width()) break;
    picture.hotspots.push_back({session.height - 1, line.width(), button.width(), hint.key});
    line.add(button);
  }
  return line.pad_to(style.width - end.width()).add(end);
}

std::string question(const Session& session) {
  if (session.prompt == Prompt::filter) return "Filter: ";
  if (session.prompt == Prompt::position) {
    return fmt::format("Go to refresh (1 to {}): ", session.recorded);
  }
  return fmt::format("Seconds between refreshes (now {:g}): ", session.interval);
}

Line bottom_bar(Picture& picture, const Body& body, const Session& session) {
  if (session.prompt != Prompt::none) {
    Line line = Line(session.style, question(session), kHeading).add(session.input);
    picture.caret = std::min(line.width(), session.style.width - 1);
    return line;
  }
  return key_bar(picture, body, session);
}

// It covers the lines above the bottom bar.
void add_notice(Picture& picture, const Session& session) {
  if (session.notice.empty()) return;
  const Lines notice = wrap(session.style, Line(session.style, " "), session.notice);
  const size_t shown = std::min(notice.size(), picture.lines.size());
  for (size_t i = 0; i < shown; ++i) {
    Line& line = picture.lines[picture.lines.size() - shown + i];
    line = notice[i];
    line.pad_to(session.style.width).repaint(kBadge);
  }
}

}  // namespace

Picture draw(const Session& session) {
  const Body body = body_of(session);
  Picture picture;
  picture.lines.push_back(title_bar(session));
  append(picture.lines, body.head);
  for (Hotspot hotspot : body.hotspots) {
    ++hotspot.y;
    picture.hotspots.push_back(hotspot);
  }
  if (!body.slots.empty()) {
    if (session.cursor().top < std::max<size_t>(body.ids.size(), 1)) {
      add_titles(picture, body, session);
    } else {
      picture.lines.emplace_back(session.style);  // the rows have scrolled away
    }
  }
  add_scrolling_part(picture, body, session);
  append(picture.lines, body.foot);

  // On a tiny screen, what does not fit gives way to the bottom bar.
  const int last = session.height - 1;
  picture.lines.resize(last, Line(session.style));
  std::erase_if(picture.hotspots, [last](const Hotspot& hotspot) { return hotspot.y >= last; });
  if (picture.selected >= last) picture.selected.reset();
  add_notice(picture, session);
  picture.lines.push_back(bottom_bar(picture, body, session));
  for (Line& line : picture.lines) line.clip(session.style.width);
  return picture;
}

}  // namespace conclevel::tui
