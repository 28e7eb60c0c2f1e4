#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conclevel/view/style.h"

// Styled text that knows its width. The text views and the terminal interface both compose it.
namespace conclevel::view {

enum class Hue {
  level0,
  level1,
  level2,
  level3,
  level4,
  level5,
  plain,
  dim,
  accent,
  kernel,
  count
};

// A hue's number on terminals with 256 colours and with 8; -1 is the terminal's own colour.
struct Colour {
  short of_256;
  short of_8;
};
Colour colour_of(Hue hue);
Hue level_hue(int level);

struct Ink {
  Hue hue = Hue::plain;
  bool bold = false;
  bool reverse = false;

  bool operator==(const Ink&) const = default;
};
constexpr Ink kDim{Hue::dim};
constexpr Ink kBold{Hue::plain, true};
constexpr Ink kAccent{Hue::accent};
constexpr Ink kHeading{Hue::accent, true};
constexpr Ink kWarning{Hue::level3};

struct Span {
  std::string text;
  Ink ink;
};

// Text is escaped as it is added, so no view can forget to.
class Line {
 public:
  explicit Line(const Style& style) : unicode_(style.unicode) {}
  Line(const Style& style, std::string_view text, Ink ink = {}) : Line(style) { add(text, ink); }

  Line& add(std::string_view text, Ink ink = {});
  Line& add(const Line& other);
  Line& repeat(std::string_view glyph, int times, Ink ink = {});
  Line& pad_to(int width, Ink ink = {});
  Line& align_right(int width);
  // Cuts what is wider, and marks the cut.
  Line& clip(int width);
  Line& fit(int width) { return clip(width).pad_to(width); }
  Line& repaint(Ink ink);

  int width() const { return width_; }
  const std::vector<Span>& spans() const { return spans_; }
  std::string text() const;

 private:
  // The end of the line, to add text in this ink to.
  std::string& text_in(Ink ink);

  bool unicode_;
  int width_ = 0;
  std::vector<Span> spans_;
};
using Lines = std::vector<Line>;

void append(Lines& lines, const Lines& more);
// `text` in lines of the style's width. The first begins with `lead`; the rest are indented as far.
Lines wrap(const Style& style, const Line& lead, std::string_view text, Ink ink = {});
// With ANSI colours if the style has them, and without trailing spaces.
std::string print(const Lines& lines, const Style& style);

}  // namespace conclevel::view
