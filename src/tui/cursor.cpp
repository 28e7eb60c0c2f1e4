#include "src/tui/cursor.h"

#include <algorithm>

namespace conclevel::tui {
namespace {

void reveal(Cursor& cursor, size_t room) {
  cursor.top = std::clamp(cursor.top, cursor.row - std::min(cursor.row, room - 1), cursor.row);
}

void keep_in_range(Cursor& cursor, const Body& body, size_t room) {
  cursor.top = std::min(cursor.top, body.length() - std::min(body.length(), room));
}

}  // namespace

void settle(Session& session) {
  const Body body = body_of(session);
  const size_t room = body.room(session.height);
  Cursor& cursor = session.cursor();
  if (!body.ids.empty()) {
    const bool reading_below = cursor.top > cursor.row;
    cursor.row = std::min(cursor.row, body.ids.size() - 1);
    // Findings without an address may share an id, so the present row is tried first.
    const auto found = std::find(body.ids.begin(), body.ids.end(), cursor.id);
    if (found != body.ids.end() && body.ids[cursor.row] != cursor.id) {
      cursor.row = found - body.ids.begin();
    }
    if (!cursor.id.empty()) cursor.id = body.ids[cursor.row];
    if (!reading_below) reveal(cursor, room);
  }
  keep_in_range(cursor, body, room);
}

void select_row(Cursor& cursor, const Body& body, size_t room, size_t row) {
  if (body.ids.empty()) return;
  cursor.row = std::min(row, body.ids.size() - 1);
  cursor.id = body.ids[cursor.row];
  reveal(cursor, room);
}

void move_down(Cursor& cursor, const Body& body, size_t room, size_t lines) {
  const size_t rows_below = body.ids.size() - std::min(cursor.row + 1, body.ids.size());
  if (rows_below > 0) select_row(cursor, body, room, cursor.row + lines);
  cursor.top += lines - std::min(lines, rows_below);
  keep_in_range(cursor, body, room);
}

void move_up(Cursor& cursor, const Body& body, size_t room, size_t lines) {
  const size_t floor = body.ids.empty() ? 0 : std::min(cursor.top, cursor.row);
  const size_t scrolled = std::min(lines, cursor.top - floor);
  cursor.top -= scrolled;
  if (lines > scrolled) {
    select_row(cursor, body, room, cursor.row - std::min(cursor.row, lines - scrolled));
  }
}

}  // namespace conclevel::tui
