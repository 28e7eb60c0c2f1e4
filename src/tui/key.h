#pragma once

namespace conclevel::tui {

// Something that the user did.
struct Key {
  enum Kind {
    character,  // `value` is one byte
    up,
    down,
    left,
    right,
    page_up,
    page_down,
    home,
    end,
    enter,
    escape,
    tab,
    back_tab,
    backspace,
    click,  // at column `value` of line `y`; it stands for the key of the Hotspot there
    pick_row,
    pick_column,
    pick_page,
  };

  Kind kind = character;
  int value = 0;
  int y = 0;
};

constexpr Key typed(char byte) {
  return {Key::character, byte};
}

}  // namespace conclevel::tui
