#pragma once

#include "src/target/elf/elf_file.h"

namespace conclevel::target {

// Where functions begin, from the search table of .eh_frame. Only the 32-bit relative encodings are
// understood, which is what compilers emit outside the large code model.
class FunctionIndex {
 public:
  explicit FunctionIndex(const ElfFile& file);

  bool empty() const { return rows_.empty(); }
  std::optional<std::uint64_t> start_of(std::uint64_t address) const;

 private:
  // As in .eh_frame_hdr: both relative to `base_`.
  struct Row {
    std::int32_t function;
    std::int32_t description;
  };
  void read_table(const Elf64_Phdr& segment);
  void build_table();

  const ElfFile& file_;
  std::uint64_t base_ = 0;
  std::vector<Row> rows_;
};

}  // namespace conclevel::target
