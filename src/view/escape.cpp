#include "conclevel/view/escape.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cwchar>

namespace conclevel {
namespace {

struct Character {
  char32_t code = 0;
  size_t bytes = 0;  // 0: not UTF-8
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xc2 || lead > 0xf4) return {};
  const size_t bytes = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < bytes) return {};
  char32_t code = lead & (0x7fU >> bytes);
  for (size_t i = 1; i < bytes; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3f);
  }
  constexpr std::array<char32_t, 5> kShortest{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < kShortest.at(bytes) || code > 0x10ffff || surrogate) return {};
  return {code, bytes};
}

// Negative if it cannot be printed. wcwidth() knows Unicode only in a UTF-8 locale, which the
// user's may not be.
int width_of(char32_t code) {
  if (code < 0xa0) return code >= 0x20 && code < 0x7f ? 1 : -1;
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (utf8 == nullptr) return 1;
  const locale_t before = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(code));
  uselocale(before);
  return width;
}

// Printable, but invisible or able to change how its neighbours look.
bool deceives(char32_t code) {
  constexpr std::array<std::pair<char32_t, char32_t>, 10> kRanges{{
      {0xad, 0xad},        // soft hyphen
      {0x61c, 0x61c},      // Arabic letter mark
      {0x180e, 0x180e},    // Mongolian vowel separator
      {0x200b, 0x200f},    // zero-width characters, direction marks
      {0x2028, 0x202e},    // line separators, direction overrides
      {0x2060, 0x206f},    // invisible operators, direction isolates
      {0xfe00, 0xfe0f},    // variation selectors, whose width terminals disagree on
      {0xfeff, 0xfeff},    // byte order mark
      {0xfff9, 0xfffb},    // annotations
      {0xe0000, 0xe0fff},  // tags
  }};
  return std::any_of(kRanges.begin(), kRanges.end(), [code](const auto& range) {
    return code >= range.first && code <= range.second;
  });
}

std::string spelled_out(char32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  const auto number = static_cast<unsigned>(code);
  if (code < 0x80) return fmt::format("\\x{:02x}", number);
  return code < 0x10000 ? fmt::format("\\u{:04x}", number) : fmt::format("\\U{:08x}", number);
}

// The first character's length in bytes and in columns.
std::pair<size_t, int> measure_first(std::string_view text) {
  const Character next = first_character(text);
  if (next.bytes == 0) return {1, 1};
  return {next.bytes, std::max(width_of(next.code), 0)};
}

}  // namespace

std::string escape(std::string_view bytes, bool unicode) {
  std::string safe;
  while (!bytes.empty()) {
    const auto [code, length] = first_character(bytes);
    if (length == 0) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
    } else if (width_of(code) < 0 || (length > 1 && (!unicode || deceives(code)))) {
      safe += spelled_out(code);
    } else {
      safe += bytes.substr(0, length);
    }
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return safe;
}

int columns(std::string_view text) {
  int total = 0;
  while (!text.empty()) {
    const auto [bytes, width] = measure_first(text);
    total += width;
    text.remove_prefix(bytes);
  }
  return total;
}

std::string_view prefix_within(std::string_view text, int width) {
  size_t end = 0;
  while (end < text.size()) {
    const auto [bytes, taken] = measure_first(text.substr(end));
    width -= taken;
    if (width < 0) break;
    end += bytes;
  }
  return text.substr(0, end);
}

}  // namespace conclevel
