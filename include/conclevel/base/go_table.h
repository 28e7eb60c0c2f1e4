#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace conclevel {

// The table that Go's runtime keeps for its own tracebacks, which survives stripping. It is read
// from a file to name code, and from a process to unwind goroutines. Understands Go 1.18 and later;
// see moduledata, pcHeader and _func in Go's src/runtime.
class GoTable {
 public:
  // The program's bytes at an address; fewer than asked for where they end.
  using Read = std::function<std::string(std::uint64_t address, std::uint64_t size)>;
  // One of these sections holds the runtime's description of the program.
  static constexpr std::string_view kModuleSections[] = {".go.module", ".noptrdata"};

  struct Range {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
  };
  struct Function {
    std::uint64_t start = 0;
    std::string name;
    std::optional<int> stack_used;  // by how much it has moved the stack pointer
  };
  struct Line {
    std::string function;
    std::string file;
    int line = 0;
  };

  // `section` is searched for that description. Without one the table is empty.
  GoTable(std::string_view section, Read read);

  bool empty() const { return rows_.empty(); }
  bool has_fixed_width_code() const { return header_.instruction_unit == 4; }
  // The descriptions of the program's types.
  Range types() const { return types_; }
  // The global variables that hold pointers: those with an initial value, and those without.
  std::array<Range, 2> variables() const { return variables_; }

  std::optional<Function> function_at(std::uint64_t address) const;
  // Where it begins. This searches: keep what it gives.
  std::optional<std::uint64_t> function_named(std::string_view name) const;
  // The inlined calls, then their function. Empty outside Go's code.
  std::vector<Line> lines_at(std::uint64_t address) const;

 private:
  struct Header {
    std::uint32_t magic;
    std::uint8_t padding[2], instruction_unit, pointer_size;
    std::uint64_t function_count, file_count, text;
    std::uint64_t names, units, files, values, functions;  // offsets of the tables
  };
  struct Row {
    std::uint32_t entry;
    std::uint32_t function;
  };
  struct Record;
  struct InlinedCall {
    std::uint32_t name;
    std::uint32_t call_site;  // an instruction with the caller's line, from the function's start
  };

  bool adopt(std::string_view module);
  void find_inline_trees(std::string_view module);
  const Row* row_at(std::uint64_t address) const;
  std::optional<Record> record_of(const Row& row) const;
  InlinedCall inlined_call(std::uint64_t tree, int index) const;
  std::string bytes(std::uint64_t offset, std::uint64_t size) const;
  std::string text_at(std::uint64_t offset) const;
  std::string file_name(std::uint32_t unit, std::optional<int> number) const;
  std::optional<int> value_at(std::uint32_t table, std::uint64_t into_function) const;

  Read read_;
  std::uint64_t address_ = 0;
  Header header_{};
  Range types_;
  std::array<Range, 2> variables_;
  std::uint64_t inline_trees_ = 0;  // what their offsets count from; 0 if unknown
  std::vector<Row> rows_;           // the last one only marks the end
};

}  // namespace conclevel
