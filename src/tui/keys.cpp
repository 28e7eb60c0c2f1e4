// What each key does. None of them touches a traced process.
#include <algorithm>
#include <utility>

#include "src/tui/cursor.h"
#include "src/tui/picture.h"
#include "src/tui/prompt.h"
#include "src/tui/rows.h"

namespace conclevel::tui {
namespace {

bool on_a_tab(const Session& session) {
  return session.page >= Page::summary && session.page <= Page::history;
}

void turn_tab(Session& session, int by) {
  constexpr int kTabs = 3;
  if (!on_a_tab(session)) return;
  const int first = static_cast<int>(Page::summary);
  session.page =
      static_cast<Page>(first + (static_cast<int>(session.page) - first + by + kTabs) % kTabs);
}

void open_selection(Session& session) {
  const Cursor& cursor = session.cursor();
  if (session.page == Page::processes && session.overview) {
    const auto rows = arrange(session.overview->processes, cursor);
    if (rows.empty()) return;
    session.process = *rows.at(cursor.row);
    session.process_gone = false;
    for (const Page page : {Page::summary, Page::threads, Page::history})
      session.cursor_of(page) = {};
    session.page = Page::summary;
  } else if (session.page == Page::summary && session.process) {
    const auto rows = arrange(session.process->report.findings, cursor);
    if (rows.empty()) return;
    session.finding = *rows.at(cursor.row);
    session.finding_gone = false;
    session.page = Page::finding;
    session.cursor() = {};
  }
}

void go_back(Session& session) {
  if (session.page == Page::help) {
    session.page = session.before_help;
  } else if (!session.cursor().filter.empty()) {
    session.cursor().filter.clear();
  } else if (session.page == Page::finding) {
    session.finding.reset();
    session.page = Page::summary;
  } else {
    session.process.reset();
    session.page = Page::processes;
  }
}

void toggle_help(Session& session) {
  if (session.page == Page::help) return go_back(session);
  session.before_help = std::exchange(session.page, Page::help);
  session.cursor() = {};
}

void toggle_pause(Session& session) {
  session.paused = !session.paused;
  if (session.paused) return;
  if (session.position + 1 == session.recorded) session.position = 0;
  if (auto newest = std::exchange(session.held, std::nullopt)) receive(session, std::move(*newest));
}

void step(Session& session, long by) {
  if (!session.replaying()) return;
  session.position = std::clamp<long>(session.position + by, 0, session.recorded - 1);
  session.paused = true;
}

// The same column again turns the order round.
void sort_by(Cursor& cursor, const Body& body, size_t column) {
  cursor.reverse = column == body.sorted_by && !cursor.reverse;
  cursor.sort = column;
}

void sort_by_neighbour(Cursor& cursor, const Body& body, int side) {
  if (body.slots.empty()) return;
  const auto now = std::find_if(body.slots.begin(), body.slots.end(), [&](const view::Slot& slot) {
    return slot.column == body.sorted_by;
  });
  const long count = std::ssize(body.slots);
  sort_by(cursor, body, body.slots[(now - body.slots.begin() + side + count) % count].column);
}

void press_character(Session& session, const Body& body, int byte) {
  Cursor& cursor = session.cursor();
  const bool has_table = !body.slots.empty();
  const auto whole_recording = static_cast<long>(session.recorded);
  switch (byte) {
    case 'q':
      session.quit = true;
      return;
    case 'h':
    case '?':
      return toggle_help(session);
    case ' ':
      return toggle_pause(session);
    case 'j':
      return move_down(cursor, body, body.room(session.height), 1);
    case 'k':
      return move_up(cursor, body, body.room(session.height), 1);
    case '<':
      return sort_by_neighbour(cursor, body, -1);
    case '>':
      return sort_by_neighbour(cursor, body, 1);
    case 'R':
      cursor.reverse = has_table && !cursor.reverse;
      return;
    case '/':
      if (has_table) open_prompt(session, Prompt::filter);
      return;
    case 'd':
      return open_prompt(session, Prompt::interval);
    case 'g':
      if (session.replaying()) open_prompt(session, Prompt::position);
      return;
    case '[':
      return step(session, -10);
    case ']':
      return step(session, 10);
    case '{':
      return step(session, -whole_recording);
    case '}':
      return step(session, whole_recording);
    default:
      return;
  }
}

void press_on_page(Session& session, Key key) {
  const Body body = body_of(session);
  const size_t room = body.room(session.height);
  Cursor& cursor = session.cursor();
  // From the first key on, the selection belongs to its row.
  if (cursor.id.empty() && cursor.row < body.ids.size()) cursor.id = body.ids[cursor.row];
  switch (key.kind) {
    case Key::character:
      return press_character(session, body, key.value);
    case Key::up:
      return move_up(cursor, body, room, 1);
    case Key::down:
      return move_down(cursor, body, room, 1);
    case Key::page_up:
      return move_up(cursor, body, room, room);
    case Key::page_down:
      return move_down(cursor, body, room, room);
    case Key::home:
      return move_up(cursor, body, room, body.length());
    case Key::end:
      return move_down(cursor, body, room, body.length());
    case Key::left:
      return session.replaying() ? step(session, -1) : turn_tab(session, -1);
    case Key::right:
      return session.replaying() ? step(session, 1) : turn_tab(session, 1);
    case Key::tab:
      return turn_tab(session, 1);
    case Key::back_tab:
      return turn_tab(session, -1);
    case Key::enter:
      return open_selection(session);
    case Key::escape:
    case Key::backspace:
      return go_back(session);
    case Key::pick_row:
      if (cursor.row == static_cast<size_t>(key.value)) return open_selection(session);
      return select_row(cursor, body, room, key.value);
    case Key::pick_column:
      return sort_by(cursor, body, key.value);
    case Key::pick_page:
      session.page = static_cast<Page>(key.value);
      return;
    case Key::click:  // on nothing
      return;
  }
}

Key meaning_of_click(const Session& session, Key click) {
  for (const Hotspot& spot : draw(session).hotspots) {
    if (spot.y == click.y && click.value >= spot.x && click.value < spot.x + spot.width) {
      return spot.key;
    }
  }
  return click;
}

}  // namespace

void press(Session& session, Key key) {
  if (key.kind == Key::click) key = meaning_of_click(session, key);
  session.notice.clear();
  if (session.prompt == Prompt::none || !press_in_prompt(session, key)) press_on_page(session, key);
  settle(session);
}

}  // namespace conclevel::tui
