#include "conclevel/view/line.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "conclevel/view/escape.h"

namespace conclevel::view {
namespace {

// In the order of Hue. Mid tones, which read on dark and on light backgrounds.
constexpr std::array<Colour, static_cast<size_t>(Hue::count)> kPalette{{
    {71, 2},   // green
    {37, 6},   // teal
    {178, 3},  // yellow
    {208, 1},  // orange
    {203, 1},  // red
    {170, 5},  // magenta
    {-1, -1},
    {244, -1},
    {74, 6},
    {103, 4},
}};

std::string painted(const Span& span) {
  if (span.ink == Ink{}) return span.text;
  std::string codes = span.ink.bold ? ";1" : "";
  if (span.ink.reverse) codes += ";7";
  if (span.ink.hue != Hue::plain) codes += fmt::format(";38;5;{}", colour_of(span.ink.hue).of_256);
  return fmt::format("\033[{}m{}\033[0m", codes.substr(1), span.text);
}

// "(orders.cpp:88)", which belongs on the line of the function before it.
bool starts_with_location(std::string_view text) {
  return text.starts_with('(') && text.find(':') < text.find(' ');
}

}  // namespace

Colour colour_of(Hue hue) {
  return kPalette.at(static_cast<size_t>(hue));
}

Hue level_hue(int level) {
  return static_cast<Hue>(std::clamp(level, 0, static_cast<int>(Hue::level5)));
}

std::string& Line::text_in(Ink ink) {
  if (spans_.empty() || spans_.back().ink != ink) spans_.push_back({"", ink});
  return spans_.back().text;
}

Line& Line::add(std::string_view text, Ink ink) {
  if (text.empty()) return *this;
  const std::string safe = escape(text, unicode_);
  width_ += columns(safe);
  text_in(ink) += safe;
  return *this;
}

Line& Line::add(const Line& other) {
  spans_.insert(spans_.end(), other.spans_.begin(), other.spans_.end());
  width_ += other.width_;
  return *this;
}

Line& Line::repeat(std::string_view glyph, int times, Ink ink) {
  std::string text;
  for (int i = 0; i < times; ++i) text += glyph;
  return add(text, ink);
}

Line& Line::pad_to(int width, Ink ink) {
  if (width_ >= width) return *this;
  text_in(ink).append(width - width_, ' ');
  width_ = width;
  return *this;
}

Line& Line::align_right(int width) {
  if (width_ >= width) return *this;
  spans_.insert(spans_.begin(), {std::string(width - width_, ' '), {}});
  width_ = width;
  return *this;
}

Line& Line::clip(int width) {
  if (width_ <= width) return *this;
  width_ = 0;
  for (const Span& span : std::exchange(spans_, {})) {
    const std::string_view kept = prefix_within(span.text, width - 1 - width_);
    add(kept, span.ink);
    if (kept.size() == span.text.size()) continue;
    if (width > 0) add(unicode_ ? "…" : "~", span.ink);
    break;
  }
  return *this;
}

Line& Line::repaint(Ink ink) {
  for (Span& span : spans_) span.ink = ink;
  return *this;
}

std::string Line::text() const {
  std::string text;
  for (const Span& span : spans_) text += span.text;
  return text;
}

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

Lines wrap(const Style& style, const Line& lead, std::string_view text, Ink ink) {
  const int room = std::max(style.width - lead.width(), 8);
  const std::string safe = escape(text, style.unicode);
  std::string_view rest = safe;
  Lines lines;
  do {
    size_t end = prefix_within(rest, room).size();
    if (end < rest.size()) {
      size_t space = rest.rfind(' ', end);
      if (space != std::string_view::npos && space > 0 &&
          starts_with_location(rest.substr(space + 1))) {
        space = std::min(space, rest.rfind(' ', space - 1));
      }
      if (space != std::string_view::npos && space > 0) end = space;
    }
    Line line = lines.empty() ? lead : Line(style).pad_to(lead.width());
    lines.push_back(line.add(rest.substr(0, end), ink));
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', end), rest.size()));
  } while (!rest.empty());
  return lines;
}

std::string print(const Lines& lines, const Style& style) {
  std::string out;
  for (const Line& line : lines) {
    for (const Span& span : line.spans()) out += style.colour ? painted(span) : span.text;
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

}  // namespace conclevel::view
