#include "src/export/json/values.h"

#include <fmt/format.h>

#include <charconv>

#include "conclevel/view/escape.h"

namespace conclevel {
namespace {

// A string, since readers that keep numbers as doubles would round an address.
Json hex(Address address) {
  return fmt::format("{:#x}", address);
}

}  // namespace

// Escaped like any other output: `jq -r` would undo JSON's own escapes.
Json json_of(const std::string& text) {
  return escape(text);
}

// Six digits are more than was measured.
Json json_of(double number) {
  const std::string digits = fmt::format("{:.6g}", number);
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

Json json_of(int number) {
  return number;
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : json_of(text);
}

Json json_of(Limit limit) {
  return name_of(limit);
}

Json json_of(const Frame& frame) {
  return {{"function", text_or_null(frame.function)},
          {"file", text_or_null(frame.file)},
          {"line", nonzero_or_null(frame.line)},
          {"module", text_or_null(frame.module)},
          {"offset", hex(frame.offset)},
          {"library", frame.library},
          {"language", name_of(frame.language)}};
}

Json site_or_null(const Frame& site) {
  return is_known(site) ? json_of(site) : Json();
}

Json json_of(const Object& object) {
  return {{"name", json_of(object.name)},
          {"address", object.address ? hex(*object.address) : Json()},
          {"region", text_or_null(object.region)}};
}

Json json_of(const WeightedStack& stack) {
  return {{"share", json_of(stack.share)}, {"frames", json_of(stack.frames)}};
}

Json json_of(const Speedup& speedup) {
  return {{"expected", json_of(speedup.expected)},
          {"low", json_of(speedup.low)},
          {"high", json_of(speedup.high)}};
}

}  // namespace conclevel
