#pragma once

#include "src/tui/picture.h"

struct screen;  // ncurses's, whose header defines too many macros to share

namespace conclevel::tui {

// Owns the terminal. The only code that knows ncurses: it paints Pictures and reads Keys.
class Terminal {
 public:
  Terminal();
  Terminal(const Terminal&) = delete;
  ~Terminal();

  Style style() const;
  int height() const;
  void paint(const Picture& picture);
  // The next key that has been pressed; it does not wait.
  std::optional<Key> read();
  // Gives the terminal back to the shell.
  void leave();
  // Takes it again, at its present size. The next paint redraws everything.
  void enter();
  // What leave() would write, for a signal handler.
  std::string leaving_bytes() const;

 private:
  void define_colours();
  void paint_line(const view::Line& line, bool selected) const;

  screen* screen_ = nullptr;
  std::string old_locale_;
  bool unicode_ = false;
  int colours_ = 0;  // 0, 8 or 256
  bool mouse_ = false;
};

}  // namespace conclevel::tui
