#include "conclevel/view/table.h"

#include <algorithm>

namespace conclevel::view {

std::vector<Slot> place_columns(const std::vector<Heading>& headings, int width, bool scripts) {
  constexpr int kWide = 132;
  constexpr int kUnlimited = 1 << 16;
  constexpr int kLastColumn = 24;
  int needed = kLastColumn;
  for (const Heading& heading : headings) needed += heading.wide_width + 2;
  const bool wide = !scripts && width >= std::max(kWide, needed);
  std::vector<Slot> slots;
  int x = 0;
  for (size_t i = 0; i < headings.size(); ++i) {
    const Heading& heading = headings[i];
    if (scripts ? heading.kind == Heading::picture : width < heading.from) continue;
    slots.push_back({i, heading, x, wide ? heading.wide_width : heading.width});
    x += slots.back().width + (wide ? 2 : 1);
  }
  slots.back().width = scripts ? kUnlimited : std::max(width - slots.back().x, 0);
  return slots;
}

Line title_row(const std::vector<Slot>& slots, const Style& style) {
  Line line(style);
  for (const Slot& slot : slots) {
    Line title(style, slot.heading.title);
    if (slot.heading.kind == Heading::number) title.align_right(slot.width);
    line.pad_to(slot.x).add(title);
  }
  return line;
}

}  // namespace conclevel::view
