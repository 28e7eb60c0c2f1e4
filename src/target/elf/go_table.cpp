#include "src/target/elf/go_table.h"

#include <algorithm>

namespace conclevel::target {
namespace {

constexpr std::uint32_t kGo118 = 0xfffffff0;
constexpr std::uint32_t kGo120 = 0xfffffff1;

struct GoFunction {
  std::uint32_t entry, name, arguments, defer_return;
  std::uint32_t stack_table, file_table, line_table, table_count, unit;
};

// 0 at the end of the bytes.
std::uint32_t take_varint(std::string_view& bytes) {
  std::uint32_t value = 0;
  for (int shift = 0; shift < 32 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

}  // namespace

GoTable::GoTable(const ElfFile& file) : file_(file) {
  const ElfFile::Section* section = file.section(".gopclntab");
  if (section == nullptr) section = file.section(".data.rel.ro.gopclntab");
  const ElfFile::Section* text = file.section(".text");
  if (section == nullptr || text == nullptr) return;
  offset_ = section->sh_offset;
  header_ = load<Header>(bytes(0, sizeof header_), 0);
  if ((header_.magic != kGo118 && header_.magic != kGo120) || header_.pointer_size != 8) return;

  const std::string table = bytes(header_.functions, (header_.function_count + 1) * sizeof(Row));
  rows_.resize(table.size() / sizeof(Row));
  if (!rows_.empty()) std::memcpy(rows_.data(), table.data(), rows_.size() * sizeof(Row));

  // Since Go 1.26 only the runtime's moduledata says where the code begins, and a relocation may
  // leave either at 0. With cgo, C code comes first in .text, so a guess would shift every name.
  constexpr size_t kTextInModule = 22 * sizeof(std::uint64_t);
  constexpr std::uint64_t kPadding = 64;
  if (header_.text == 0)
    header_.text = load<std::uint64_t>(file.contents(".go.module"), kTextInModule);
  if (header_.text != 0) return;
  header_.text = text->sh_addr;
  if (!rows_.empty() && text->sh_size - rows_.back().entry > kPadding) rows_.clear();
}

std::optional<GoTable::Location> GoTable::at(std::uint64_t address) const {
  const std::uint64_t relative = address - header_.text;
  const auto after =
      std::ranges::partition_point(rows_, [&](const Row& row) { return row.entry <= relative; });
  if (after == rows_.begin() || after == rows_.end()) return std::nullopt;
  const Row& row = after[-1];
  const auto function =
      load<GoFunction>(bytes(header_.functions + row.function, sizeof(GoFunction)), 0);
  if (function.entry != row.entry) return std::nullopt;

  const std::uint64_t into = relative - row.entry;
  return Location{.start = header_.text + row.entry,
                  .function = text_at(header_.names + function.name),
                  .function_file = file_name(function.unit, value_at(function.file_table, 0)),
                  .file = file_name(function.unit, value_at(function.file_table, into)),
                  .line = std::max(0, value_at(function.line_table, into).value_or(0)),
                  .stack_used = value_at(function.stack_table, into)};
}

std::string GoTable::file_name(std::uint32_t unit, std::optional<int> number) const {
  if (!number || *number < 0) return {};
  const std::uint64_t slot = header_.units + (std::uint64_t{unit} + *number) * 4;
  const auto name = load<std::uint32_t>(bytes(slot, 4), 0);
  return name != ~0U ? text_at(header_.files + name) : std::string();
}

std::string GoTable::bytes(std::uint64_t offset, std::uint64_t size) const {
  return file_.bytes(offset_ + offset, size);
}

std::string GoTable::text_at(std::uint64_t offset) const {
  const std::string text = bytes(offset, 512);
  return text.substr(0, text.find('\0'));
}

// A table is a run of pairs: a zigzag-coded change of the value, and for how much code it holds.
std::optional<int> GoTable::value_at(std::uint32_t table, std::uint64_t into_function) const {
  constexpr std::uint64_t kLongestTable = 8192;
  if (table == 0) return std::nullopt;
  const std::string pairs = bytes(header_.values + table, kLongestTable);
  std::uint32_t value = ~0U;
  std::uint64_t covered = 0;
  for (std::string_view rest = pairs; !rest.empty();) {
    const std::uint32_t change = take_varint(rest);
    if (change == 0 && covered > 0) break;
    value += (change >> 1) ^ -(change & 1);
    covered += std::uint64_t{take_varint(rest)} * header_.instruction_unit;
    if (into_function < covered) return static_cast<int>(value);
  }
  return std::nullopt;
}

}  // namespace conclevel::target
