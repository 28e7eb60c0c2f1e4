#include "src/target/names/rust.h"

#include <utility>

#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

// "5hello". In v0, an underscore after the length is a separator.
std::optional<std::string_view> take_counted(std::string_view& text, bool v0) {
  const size_t digits =
      text.starts_with('0') ? 1 : std::min(text.find_first_not_of("0123456789"), text.size());
  const auto size = to_number<size_t>(text.substr(0, digits));
  text.remove_prefix(digits);
  if (v0 && text.starts_with('_')) text.remove_prefix(1);
  if (!size || *size > text.size()) return std::nullopt;
  const std::string_view word = text.substr(0, *size);
  text.remove_prefix(*size);
  return word;
}

std::string unescaped(std::string_view part) {
  constexpr std::pair<std::string_view, char> kEscapes[] = {
      {"LT", '<'}, {"GT", '>'}, {"LP", '('}, {"RP", ')'}, {"RF", '&'}, {"BP", '*'}, {"C", ','}};
  std::string out;
  if (part.starts_with("_$")) part.remove_prefix(1);
  while (!part.empty()) {
    const char c = part.front();
    part.remove_prefix(1);
    if (c == '.' && part.starts_with('.')) {
      out += "::";
      part.remove_prefix(1);
    } else if (c == '$') {
      const std::string_view code = take_until(part, '$');
      char meant = '?';
      if (code.starts_with('u')) meant = to_number<char>(code.substr(1), 16).value_or('?');
      for (const auto& [name, character] : kEscapes) meant = code == name ? character : meant;
      out += meant;
    } else {
      out += c;
    }
  }
  return out;
}

// Like a C++ name whose last part is "h" and sixteen hexadecimal digits.
std::optional<std::string> demangle_legacy(std::string_view rest) {
  std::string name;
  while (const auto part = take_counted(rest, false)) {
    if (rest.starts_with('E')) {
      const bool hash = part->size() == 17 && part->starts_with('h') &&
                        to_number<unsigned long long>(part->substr(1), 16);
      return hash ? std::optional(name) : std::nullopt;
    }
    name += (name.empty() ? "" : "::") + unescaped(*part);
  }
  return std::nullopt;
}

// The v0 grammar is in the rustc book, "Symbol Mangling". Only paths are shown: generic arguments
// are passed over, and a method goes by the type that it belongs to.
class V0Reader {
 public:
  explicit V0Reader(std::string_view text) : whole_(text), rest_(text) {}

  std::optional<std::string> read() {
    std::string name = item();
    return steps_left_ > 0 && !name.empty() ? std::optional(name) : std::nullopt;
  }

 private:
  bool eat(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  char next() {
    const char c = rest_.empty() ? '\0' : rest_.front();
    if (!eat(c)) steps_left_ = 0;
    return c;
  }
  size_t base62() {
    constexpr std::string_view kDigits =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const std::string_view digits = take_until(rest_, '_');
    size_t value = 0;
    for (const char digit : digits) value = value * kDigits.size() + kDigits.find(digit);
    return digits.empty() ? 0 : value + 1;
  }
  void skip_tagged(char tag) {
    if (eat(tag)) base62();
  }
  std::string identifier() {
    skip_tagged('s');
    eat('u');
    const auto word = take_counted(rest_, true);
    if (!word) steps_left_ = 0;
    return std::string(word.value_or(""));
  }
  void skip_list() {
    while (steps_left_ > 0 && !eat('E')) item();
  }
  void skip_constant() {
    if (eat('p')) return;
    next();  // its type, or B for a back reference; digits follow either
    take_until(rest_, '_');
  }
  std::string back_reference() {
    const size_t position = base62();
    const std::string_view after =
        std::exchange(rest_, whole_.substr(std::min(position, whole_.size())));
    std::string name = item();
    rest_ = after;
    return name;
  }
  std::string trait_object() {
    skip_tagged('G');
    while (steps_left_ > 0 && !eat('E')) {
      if (eat('p')) identifier();
      item();
    }
    item();
    return "dyn";
  }

  // A path, a type or a generic argument.
  std::string item() {
    if (--steps_left_ <= 0) return {};
    std::string name;
    switch (const char tag = next()) {
      case 'C':
        return identifier();
      case 'N': {
        const bool closure = next() == 'C';
        name = item();
        const std::string part = identifier();
        return closure ? name + "::{closure}" : part.empty() ? name : name + "::" + part;
      }
      case 'M':
      case 'X':
      case 'Y': {
        skip_tagged('s');
        const std::string place = tag == 'Y' ? "" : item();
        name = item();
        const std::string trait = tag == 'M' ? "" : item();
        return has_part(name, "::") ? name : place.empty() ? trait : place;
      }
      case 'I':
        name = item();
        skip_list();
        return name;
      case 'B':
        return back_reference();
      case 'R':
      case 'Q':
        skip_tagged('L');
        return item();
      case 'P':
      case 'O':
      case 'S':
        return item();
      case 'A':
        item();
        [[fallthrough]];
      case 'K':
        skip_constant();
        return {};
      case 'T':
        skip_list();
        return {};
      case 'F':
        skip_tagged('G');
        eat('U');
        if (eat('K') && !eat('C')) identifier();
        skip_list();
        item();
        return {};
      case 'D':
        return trait_object();
      case 'L':
        base62();
        return {};
      default:  // a basic type is one small letter
        if (tag < 'a' || tag > 'z') steps_left_ = 0;
        return {};
    }
  }

  std::string_view whole_;
  std::string_view rest_;
  int steps_left_ = 1000;  // back references can form loops; 0 also marks a failure
};

}  // namespace

std::optional<std::string> demangle_rust(std::string_view symbol) {
  if (symbol.starts_with("_ZN")) return demangle_legacy(symbol.substr(3));
  if (symbol.starts_with("_R")) return V0Reader(symbol.substr(2)).read();
  return std::nullopt;
}

}  // namespace conclevel::target
