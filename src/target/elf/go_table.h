#pragma once

#include "src/target/elf/elf_file.h"

namespace conclevel::target {

// The table that Go's runtime keeps for its own tracebacks, which survives stripping. Understands
// the layout of Go 1.18 and later; see pcHeader and _func in Go's src/runtime.
class GoTable {
 public:
  struct Location {
    std::uint64_t start = 0;
    std::string function;
    std::string function_file;
    std::string file;  // another one where a call was inlined
    int line = 0;
    std::optional<int> stack_used;  // by how much the function has moved the stack pointer
  };
  explicit GoTable(const ElfFile& file);

  std::optional<Location> at(std::uint64_t address) const;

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
  std::string bytes(std::uint64_t offset, std::uint64_t size) const;
  std::string text_at(std::uint64_t offset) const;
  std::string file_name(std::uint32_t unit, std::optional<int> number) const;
  std::optional<int> value_at(std::uint32_t table, std::uint64_t into_function) const;

  const ElfFile& file_;
  std::uint64_t offset_ = 0;
  Header header_{};
  std::vector<Row> rows_;  // the last one only marks the end
};

}  // namespace conclevel::target
