#include "src/tui/terminal.h"

#include <langinfo.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>

#include "conclevel/base/error.h"
#include "conclevel/view/escape.h"

#define NCURSES_NOMACROS  // move(), erase() and clear() would clash with the standard library
#include <curses.h>

namespace conclevel::tui {
namespace {

using view::Hue;

constexpr short kHues = static_cast<short>(Hue::count);
constexpr short kSelectionBackground = 238;
constexpr short kSelectionText = 231;
constexpr short kSelectionDimText = 250;
constexpr int kControlL = 0x0c;
constexpr int kEscapeByte = 0x1b;
constexpr int kDeleteByte = 0x7f;

// Pair 0 is fixed, so each hue has the pair after its number, and another for the selected row.
short pair_of(Hue hue, bool selected) {
  return static_cast<short>(1 + static_cast<short>(hue) + (selected ? kHues : 0));
}

std::string capability(const char* name) {
  const char* bytes = tigetstr(name);
  return bytes != nullptr ? bytes : "";
}

std::optional<Key> mouse_key() {
  MEVENT event{};
  if (getmouse(&event) != OK) return std::nullopt;
  if ((event.bstate & BUTTON1_PRESSED) != 0) return Key{Key::click, event.x, event.y};
  if ((event.bstate & BUTTON4_PRESSED) != 0) return Key{Key::up};
  if ((event.bstate & BUTTON5_PRESSED) != 0) return Key{Key::down};
  return std::nullopt;
}

std::optional<Key> key_of(int code) {
  constexpr std::pair<int, Key> kKeys[]{
      {KEY_UP, {Key::up}},
      {KEY_DOWN, {Key::down}},
      {KEY_LEFT, {Key::left}},
      {KEY_RIGHT, {Key::right}},
      {KEY_PPAGE, {Key::page_up}},
      {KEY_NPAGE, {Key::page_down}},
      {KEY_HOME, {Key::home}},
      {KEY_END, {Key::end}},
      {KEY_ENTER, {Key::enter}},
      {'\n', {Key::enter}},
      {'\r', {Key::enter}},
      {kEscapeByte, {Key::escape}},
      {'\t', {Key::tab}},
      {KEY_BTAB, {Key::back_tab}},
      {'\b', {Key::backspace}},
      {KEY_BACKSPACE, {Key::backspace}},
      {kDeleteByte, {Key::backspace}},
      {KEY_F(1), typed('h')},
      {KEY_F(10), typed('q')},
  };
  for (const auto& [known, key] : kKeys) {
    if (code == known) return key;
  }
  if (code == KEY_MOUSE) return mouse_key();
  if (code < KEY_CODE_YES) return Key{Key::character, code};
  return std::nullopt;
}

}  // namespace

Terminal::Terminal() : old_locale_(std::setlocale(LC_CTYPE, nullptr)) {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
    throw Error("the live view needs a terminal; use `conclevel top -b` without one");
  }
  // A UTF-8 locale that is named but not installed is common over ssh and in containers.
  if (std::setlocale(LC_CTYPE, "") == nullptr && style_for(STDOUT_FILENO).unicode) {
    std::setlocale(LC_CTYPE, "C.UTF-8");
  }
  unicode_ = std::string_view(nl_langinfo(CODESET)) == "UTF-8";
  use_tioctl(true);  // the window's real size, whatever LINES and COLUMNS say
  screen_ = newterm(nullptr, stdout, stdin);
  if (screen_ == nullptr || capability("cup").empty()) {
    if (screen_ != nullptr) endwin();
    std::setlocale(LC_CTYPE, old_locale_.c_str());
    const char* term = std::getenv("TERM");
    throw Error("cannot draw on a terminal of type '" + escape(term != nullptr ? term : "") +
                "'; set TERM (to xterm, say), or use `conclevel top -b`");
  }
  cbreak();
  noecho();
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(40);  // ms; the default of a second makes Esc feel broken
  mouseinterval(0);
  mouse_ = mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, nullptr) != 0;
  if (style_for(STDOUT_FILENO).colour && has_colors()) define_colours();
}

Terminal::~Terminal() {
  leave();
  delscreen(screen_);
  std::setlocale(LC_CTYPE, old_locale_.c_str());
}

void Terminal::define_colours() {
  if (start_color() != OK || use_default_colors() != OK) return;
  // Direct-colour terminals have more than 256, but read the numbers above 7 as RGB.
  colours_ = COLORS == 256 ? 256 : 8;
  for (short number = 0; number < kHues; ++number) {
    const auto hue = static_cast<Hue>(number);
    const view::Colour colour = view::colour_of(hue);
    init_pair(pair_of(hue, false), colours_ == 256 ? colour.of_256 : colour.of_8, -1);
    if (colours_ != 256) continue;
    short text = hue == Hue::plain ? kSelectionText : colour.of_256;
    if (hue == Hue::dim) text = kSelectionDimText;
    init_pair(pair_of(hue, true), text, kSelectionBackground);
  }
}

Style Terminal::style() const {
  return {COLS, colours_ > 0, unicode_};
}

int Terminal::height() const {
  return LINES;
}

void Terminal::paint_line(const view::Line& line, bool selected) const {
  for (const view::Span& span : line.spans()) {
    const view::Ink ink = span.ink;
    attr_t look = ink.bold ? A_BOLD : A_NORMAL;
    if (selected && colours_ != 256) {
      look |= A_REVERSE;  // no shade to spare for a background
    } else {
      if (ink.reverse) look |= A_REVERSE;
      if (ink.hue == Hue::dim && colours_ != 256) look |= A_DIM;
      if (colours_ > 0) look |= COLOR_PAIR(pair_of(ink.hue, selected && !ink.reverse));
    }
    attrset(static_cast<int>(look));
    addstr(span.text.c_str());
  }
}

void Terminal::paint(const Picture& picture) {
  erase();
  for (int y = 0; y < std::ssize(picture.lines); ++y) {
    move(y, 0);
    if (picture.selected == y) {
      paint_line(view::Line(picture.lines[y]).pad_to(COLS), true);
    } else {
      paint_line(picture.lines[y], false);
    }
  }
  move(LINES - 1, picture.caret.value_or(0));
  curs_set(picture.caret ? 1 : 0);
  refresh();
}

std::optional<Key> Terminal::read() {
  for (int code = getch(); code != ERR; code = getch()) {
    if (code == kControlL) {
      clearok(curscr, true);
    } else if (const auto key = key_of(code)) {
      return key;
    }
  }
  return std::nullopt;
}

void Terminal::leave() {
  if (!isendwin()) endwin();
}

void Terminal::enter() {
  // Also after SIGSTOP, which gave no chance to leave, and after which the shell set its own modes.
  if (!isendwin()) reset_prog_mode();
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0) {
    resize_term(size.ws_row, size.ws_col);
  }
  clearok(curscr, true);
  if (isendwin()) refresh();
}

std::string Terminal::leaving_bytes() const {
  return (mouse_ ? "\033[?1000;1006l" : "") + capability("sgr0") + capability("rmkx") +
         capability("cnorm") + capability("rmcup");
}

}  // namespace conclevel::tui
