#include "src/target/text/maps.h"

#include <sys/sysmacros.h>

#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

std::optional<Mapping> parse_mapping(std::string_view line) {
  const auto start = to_number<Address>(take_until(line, '-'), 16);
  const auto end = to_number<Address>(take_word(line), 16);
  const std::string_view access = take_word(line);
  const auto offset = to_number<std::uint64_t>(take_word(line), 16);
  const auto high = to_number<unsigned>(take_until(line, ':'), 16);
  const auto low = to_number<unsigned>(take_word(line), 16);
  const auto inode = to_number<std::uint64_t>(take_word(line));
  if (!start || !end || *start >= *end || access.size() != 4) return std::nullopt;
  if (!offset || !high || !low || !inode) return std::nullopt;

  constexpr std::string_view kDeleted = " (deleted)";
  std::string_view path = trimmed(line);
  if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
  return Mapping{.start = *start,
                 .end = *end,
                 .offset = *offset,
                 .device = makedev(*high, *low),
                 .inode = *inode,
                 .readable = access[0] == 'r',
                 .executable = access[2] == 'x',
                 .shared = access[3] == 's',
                 .path = std::string(path)};
}

}  // namespace

std::vector<Mapping> parse_maps(std::string_view text) {
  std::vector<Mapping> mappings;
  while (!text.empty()) {
    auto mapping = parse_mapping(take_until(text, '\n'));
    if (!mapping) continue;
    // The later line is the newer truth.
    while (!mappings.empty() && mappings.back().end > mapping->start) mappings.pop_back();
    mappings.push_back(std::move(*mapping));
  }
  return mappings;
}

}  // namespace conclevel::target
