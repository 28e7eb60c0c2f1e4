// CPython describes these formats in Objects/lnotab_notes.txt and InternalDocs.
#include "src/runtime/cpython/tables.h"

#include <cstdint>
#include <limits>

namespace conclevel::runtime::cpython {
namespace {

constexpr int kInstructionBytes = 2;
constexpr unsigned kFirstOfEntry = 128, kMoreDigits = 64, kDigit = 63;
constexpr int kMostDigits = 5;

// Gives zeros once the table has ended.
unsigned take_byte(std::string_view& table) {
  if (table.empty()) return 0;
  const auto byte = static_cast<std::uint8_t>(table.front());
  table.remove_prefix(1);
  return byte;
}

// A line table's numbers have their low digits first, and a sign in the lowest bit.
std::int64_t take_line_step(std::string_view& table) {
  std::int64_t value = 0;
  for (int digit = 0; digit < kMostDigits; ++digit) {
    const unsigned byte = take_byte(table);
    value |= std::int64_t{byte & kDigit} << (6 * digit);
    if ((byte & kMoreDigits) == 0) break;
  }
  return value % 2 != 0 ? -(value / 2) : value / 2;
}

// An exception table's have their high digits first.
int take_number(std::string_view& table) {
  unsigned value = 0;
  for (int digit = 0; digit < kMostDigits; ++digit) {
    const unsigned byte = take_byte(table);
    value = value << 6 | (byte & kDigit);
    if ((byte & kMoreDigits) == 0) break;
  }
  return static_cast<int>(value);
}

// Pairs: the step to where a line begins, and the step of the line.
std::int64_t line_in_3_9(std::string_view table, std::int64_t line, int offset) {
  for (std::int64_t start = 0; !table.empty();) {
    start += take_byte(table);
    if (start > offset) break;
    line += static_cast<std::int8_t>(take_byte(table));
  }
  return line;
}

// Pairs: the length of a run of instructions, and the step to its line.
std::int64_t line_in_3_10(std::string_view table, std::int64_t line, int offset) {
  constexpr std::int8_t kNoLine = -128;
  for (std::int64_t end = 0; !table.empty();) {
    end += take_byte(table);
    const auto step = static_cast<std::int8_t>(take_byte(table));
    if (step != kNoLine) line += step;
    if (offset < end) return step != kNoLine ? line : 0;
  }
  return 0;
}

// An entry's first byte has its form and the length of its run. Its columns are passed over.
std::int64_t line_in_3_11(std::string_view table, std::int64_t line, int offset) {
  constexpr unsigned kSameLine = 10, kFirstWithNumber = 13, kNoLocation = 15;
  for (std::int64_t end = 0; !table.empty();) {
    const unsigned head = take_byte(table);
    if ((head & kFirstOfEntry) == 0) continue;
    const unsigned form = head >> 3 & 15;
    if (form >= kSameLine && form < kFirstWithNumber) line += form - kSameLine;
    if (form >= kFirstWithNumber && form != kNoLocation) line += take_line_step(table);
    end += kInstructionBytes * ((head & 7) + 1);
    if (offset < end) return form != kNoLocation ? line : 0;
  }
  return 0;
}

}  // namespace

int line_at(int minor, std::string_view table, int first_line, int offset) {
  const auto decode = minor >= 11 ? line_in_3_11 : minor == 10 ? line_in_3_10 : line_in_3_9;
  const std::int64_t line = offset < 0 ? first_line : decode(table, first_line, offset);
  return line > 0 && line <= std::numeric_limits<int>::max() ? static_cast<int>(line) : 0;
}

int handler_depth(std::string_view table, int offset) {
  if (offset < 0) return 0;
  const int instruction = offset / kInstructionBytes;
  while (!table.empty()) {
    const int start = take_number(table);
    const int length = take_number(table);
    take_number(table);  // the handler
    const int depth = take_number(table) / 2;
    if (start > instruction) break;
    if (instruction - start < length) return depth;
  }
  return 0;
}

}  // namespace conclevel::runtime::cpython
