#pragma once

namespace conclevel {

// What the place that text goes to can show.
struct Style {
  int width = 80;        // columns
  bool colour = false;   // ANSI colours
  bool unicode = false;  // UTF-8; otherwise nothing but ASCII is written
};

// For output to `fd`. Colour needs a terminal, a TERM other than "dumb", and NO_COLOR unset or
// empty. Unicode needs a UTF-8 locale in the environment. The width is a terminal's own, but
// between 60 and 100, and otherwise 80.
Style style_for(int fd);

}  // namespace conclevel
