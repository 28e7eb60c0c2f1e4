#pragma once

#include "src/tui/body.h"

// How the selection and the scroll position move.
namespace conclevel::tui {

// Finds the selected row again after the rows or the screen have changed. If it has gone, the row
// now in its place is selected.
void settle(Session& session);
void select_row(Cursor& cursor, const Body& body, size_t room, size_t row);
// Through the rows first, and then on through the text below them.
void move_down(Cursor& cursor, const Body& body, size_t room, size_t lines);
void move_up(Cursor& cursor, const Body& body, size_t room, size_t lines);

}  // namespace conclevel::tui
