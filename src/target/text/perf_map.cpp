#include "src/target/text/perf_map.h"

#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

std::optional<Address> take_hex(std::string_view& line) {
  std::string_view word = take_word(line);
  if (word.starts_with("0x")) word.remove_prefix(2);
  return to_number<Address>(word, 16);
}

}  // namespace

std::vector<JitSymbol> parse_perf_map(std::string_view text) {
  constexpr size_t kLongestName = 512;
  std::vector<JitSymbol> symbols;
  text = text.substr(0, text.rfind('\n') + 1);
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const auto start = take_hex(line);
    const auto size = take_hex(line);
    const std::string_view name = trimmed(line).substr(0, kLongestName);
    if (!start || !size || *start + *size <= *start || name.empty()) continue;
    symbols.push_back({*start, *start + *size, std::string(name)});
  }
  return symbols;
}

}  // namespace conclevel::target
