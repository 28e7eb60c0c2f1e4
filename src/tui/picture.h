#pragma once

#include "src/tui/body.h"

namespace conclevel::tui {

// One whole screen: as many lines as it is high, and none wider than it.
struct Picture {
  view::Lines lines;
  std::optional<int> selected;  // the line to highlight
  std::optional<int> caret;     // the column, on the last line, where the user is typing
  std::vector<Hotspot> hotspots;
};

Picture draw(const Session& session);

}  // namespace conclevel::tui
