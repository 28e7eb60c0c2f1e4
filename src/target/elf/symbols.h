#pragma once

#include <map>

#include "conclevel/model/memory.h"
#include "src/target/elf/elf_file.h"

namespace conclevel::target {

struct Symbol {
  std::uint64_t start = 0;
  std::string name;  // mangled, without a version
};

// The functions and variables of .symtab, or else of .dynsym. Names stay in the file until needed.
class Symbols {
 public:
  explicit Symbols(const ElfFile& file);

  std::optional<Symbol> at(std::uint64_t address) const;
  std::optional<Extent> named(std::string_view name) const;

 private:
  struct Entry {
    std::uint64_t start;
    std::uint32_t size;
    std::uint32_t name;
  };
  std::string name_of(const Entry& entry) const;
  std::optional<Extent> search(std::string_view name) const;

  const ElfFile& file_;
  std::uint64_t names_offset_ = 0;
  std::uint64_t names_size_ = 0;
  std::vector<Entry> entries_;  // by start
  mutable std::map<std::string, std::optional<Extent>, std::less<>> searched_;
};

}  // namespace conclevel::target
