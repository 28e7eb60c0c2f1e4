#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

// Markup is made only by tag(), which escapes every string that it is given. So no part of the page
// can forget to.
namespace conclevel::html {

struct Markup {
  std::string source;

  bool empty() const { return source.empty(); }
  Markup& operator+=(const Markup& more) {
    source += more.source;
    return *this;
  }
};

// Fit for an element's content, and for an attribute in double quotes.
std::string inserted(std::string_view text);
inline std::string inserted(const Markup& markup) {
  return markup.source;
}
std::string inserted(double number);  // to two decimals

// `pattern` is a literal, with {} for each value.
template <typename... Values>
Markup tag(const char* pattern, const Values&... values) {
  return {fmt::format(fmt::runtime(pattern), inserted(values)...)};
}

// `part` of `whole`, from 0 to 100.
double percent(double part, double whole);

}  // namespace conclevel::html
