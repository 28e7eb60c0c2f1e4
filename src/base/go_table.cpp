#include "conclevel/base/go_table.h"

#include <algorithm>
#include <utility>

#include "conclevel/base/bytes.h"

namespace conclevel {
namespace {

constexpr std::uint32_t kGo118 = 0xfffffff0;
constexpr std::uint32_t kGo120 = 0xfffffff1;
constexpr std::uint64_t kMostGoFunctions = 4 << 20;
constexpr size_t kDeepestInlining = 32;

struct GoFunctionHead {
  std::uint32_t entry, name, arguments, defer_return;
  std::uint32_t stack_table, file_table, line_table, table_count, unit;
};

std::uint64_t module_word(std::string_view module, size_t index) {
  return load<std::uint64_t>(module, index * sizeof(std::uint64_t));
}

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

struct GoTable::Record : GoFunctionHead {
  std::uint32_t inline_table = 0;  // which inlined call each instruction belongs to
  std::optional<std::uint32_t> inline_tree;
};

// The description begins with the table's address and a slice of its first part, the names.
GoTable::GoTable(std::string_view section, Read read) : read_(std::move(read)) {
  constexpr std::uint64_t kFarthestNames = 256;
  int tries = 64;
  for (; section.size() >= sizeof(Header) && tries > 0; section.remove_prefix(8)) {
    const std::uint64_t names = module_word(section, 1) - module_word(section, 0);
    if (names < sizeof(Header) || names > kFarthestNames || module_word(section, 2) == 0 ||
        module_word(section, 2) != module_word(section, 3)) {
      continue;
    }
    if (adopt(section)) return;
    --tries;
  }
}

bool GoTable::adopt(std::string_view module) {
  const auto word = [&](size_t index) { return module_word(module, index); };
  address_ = word(0);
  header_ = load<Header>(bytes(0, sizeof header_), 0);
  if ((header_.magic != kGo118 && header_.magic != kGo120) || header_.pointer_size != 8 ||
      address_ + header_.names != word(1) || header_.function_count > kMostGoFunctions) {
    return false;
  }
  // Since Go 1.26 the header no longer says. With cgo, C code comes first in .text.
  constexpr size_t kTextWord = 22;
  header_.text = word(kTextWord);
  // Their end comes next, or since Go 1.27 after a length. What follows the end is no greater.
  const size_t types_word = header_.magic == kGo118 ? 35 : 37;
  types_ = {word(types_word), std::max(word(types_word + 1), word(types_word + 2))};
  constexpr size_t kDataWord = 26, kBssWord = 28;
  variables_ = {{{word(kDataWord), word(kDataWord + 1)}, {word(kBssWord), word(kBssWord + 1)}}};

  const std::string table = bytes(header_.functions, (header_.function_count + 1) * sizeof(Row));
  rows_.resize(table.size() / sizeof(Row));
  if (!rows_.empty()) std::memcpy(rows_.data(), table.data(), rows_.size() * sizeof(Row));
  find_inline_trees(module);
  return true;
}

// The word that locates them moves between releases, so each candidate is tried on some trees: a
// call must name the start of a name, and lie within its function.
void GoTable::find_inline_trees(std::string_view module) {
  constexpr size_t kFirstWord = 38, kLastWord = 47, kTreesTried = 4, kRowsTried = 512;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> trees;  // with their functions' sizes
  for (size_t i = 0; i + 1 < std::min(rows_.size(), kRowsTried) && trees.size() < kTreesTried;
       ++i) {
    if (const auto record = record_of(rows_[i]); record && record->inline_tree) {
      trees.emplace_back(*record->inline_tree, rows_[i + 1].entry - rows_[i].entry);
    }
  }
  for (size_t word = kFirstWord; word <= kLastWord && !trees.empty(); ++word) {
    const std::uint64_t base = module_word(module, word);
    const bool fits = std::ranges::all_of(trees, [&](const auto& tree) {
      const InlinedCall call = inlined_call(base + tree.first, 0);
      return call.name > 0 && call.name < header_.units - header_.names &&
             call.call_site < tree.second && text_at(header_.names + call.name - 1).empty();
    });
    if (!fits) continue;
    inline_trees_ = base;
    return;
  }
}

const GoTable::Row* GoTable::row_at(std::uint64_t address) const {
  const std::uint64_t relative = address - header_.text;
  const auto after =
      std::ranges::partition_point(rows_, [&](const Row& row) { return row.entry <= relative; });
  return after == rows_.begin() || after == rows_.end() ? nullptr : &after[-1];
}

// The head ends with a count of data offsets. They follow those of its further tables.
std::optional<GoTable::Record> GoTable::record_of(const Row& row) const {
  constexpr std::uint64_t kLongestRecord = 128, kInlineTable = 2, kInlineTree = 3;
  const std::string all = bytes(header_.functions + row.function, kLongestRecord);
  Record record{load<GoFunctionHead>(all, 0)};
  if (all.size() < sizeof(GoFunctionHead) || record.entry != row.entry) return std::nullopt;
  const std::uint64_t head = header_.magic == kGo118 ? 40 : 44;
  if (record.table_count > kInlineTable && load<std::uint8_t>(all, head - 1) > kInlineTree) {
    record.inline_table = load<std::uint32_t>(all, head + kInlineTable * 4);
    const auto tree = load<std::uint32_t>(all, head + (record.table_count + kInlineTree) * 4);
    if (tree != ~0U) record.inline_tree = tree;
  }
  return record;
}

GoTable::InlinedCall GoTable::inlined_call(std::uint64_t tree, int index) const {
  const auto [size, name] = header_.magic == kGo118 ? std::pair(20U, 12U) : std::pair(16U, 4U);
  return load<InlinedCall>(read_(tree + std::uint64_t{size} * index, size), name);
}

std::optional<GoTable::Function> GoTable::function_at(std::uint64_t address) const {
  const Row* row = row_at(address);
  const auto record = row != nullptr ? record_of(*row) : std::nullopt;
  if (!record) return std::nullopt;
  const std::uint64_t start = header_.text + row->entry;
  return Function{start, text_at(header_.names + record->name),
                  value_at(record->stack_table, address - start)};
}

// Functions are in the order of linking, which puts the runtime's among the first.
std::optional<std::uint64_t> GoTable::function_named(std::string_view name) const {
  constexpr std::uint64_t kFrontBytes = 1 << 20;
  if (rows_.empty()) return std::nullopt;
  const std::string names =
      bytes(header_.names, std::min(header_.units - header_.names, kFrontBytes));
  const std::string records = bytes(header_.functions + rows_.front().function, kFrontBytes);
  const std::string wanted = std::string(name) + '\0';
  for (const Row& row : rows_) {
    const auto head = load<GoFunctionHead>(records, row.function - rows_.front().function);
    if (head.entry == row.entry && head.name < names.size() &&
        std::string_view(names).substr(head.name).starts_with(wanted)) {
      return header_.text + row.entry;
    }
  }
  return std::nullopt;
}

std::vector<GoTable::Line> GoTable::lines_at(std::uint64_t address) const {
  const Row* row = row_at(address);
  const auto record = row != nullptr ? record_of(*row) : std::nullopt;
  if (!record) return {};
  std::vector<Line> lines;
  std::uint64_t into = address - header_.text - row->entry;
  while (lines.size() < kDeepestInlining) {
    Line& line = lines.emplace_back();
    line.file = file_name(record->unit, value_at(record->file_table, into));
    line.line = std::max(0, value_at(record->line_table, into).value_or(0));
    const int index = value_at(record->inline_table, into).value_or(-1);
    if (index < 0) {
      line.function = text_at(header_.names + record->name);
      return lines;
    }
    if (inline_trees_ == 0 || !record->inline_tree) break;
    const InlinedCall call = inlined_call(inline_trees_ + *record->inline_tree, index);
    if (call.name != 0) line.function = text_at(header_.names + call.name);
    into = call.call_site;
  }
  // The line of the outermost call is unknown.
  lines.push_back({text_at(header_.names + record->name),
                   file_name(record->unit, value_at(record->file_table, 0))});
  return lines;
}

std::string GoTable::file_name(std::uint32_t unit, std::optional<int> number) const {
  if (!number || *number < 0) return {};
  const std::uint64_t slot = header_.units + (std::uint64_t{unit} + *number) * 4;
  const auto name = load<std::uint32_t>(bytes(slot, 4), 0);
  return name != ~0U ? text_at(header_.files + name) : std::string();
}

std::string GoTable::bytes(std::uint64_t offset, std::uint64_t size) const {
  return read_(address_ + offset, size);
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

}  // namespace conclevel
