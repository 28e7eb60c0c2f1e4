#pragma once

#include <gelf.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conclevel/base/bytes.h"
#include "conclevel/base/fd.h"

namespace conclevel::target {

struct EndElf {
  void operator()(Elf* elf) const { elf_end(elf); }
};
using ElfHandle = std::unique_ptr<Elf, EndElf>;

// The headers and bytes of a 64-bit ELF file. It is read, never mapped: its owner may truncate or
// rewrite it at any time, which would raise SIGBUS or change what has already been checked.
class ElfFile {
 public:
  struct Section : Elf64_Shdr {
    std::string name;
  };
  // No table that is larger is loaded.
  static constexpr std::uint64_t kLargestTable = 256 << 20;

  // Borrows `fd`. What is not such a file has no segments and no sections.
  explicit ElfFile(int fd);

  int fd() const { return fd_; }
  std::uint64_t size() const { return size_; }
  bool damaged() const { return damaged_; }
  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  const std::vector<Section>& sections() const { return sections_; }
  // Null unless it has contents.
  const Section* section(std::string_view name) const;

  // Shorter than asked for where the file is.
  std::string bytes(std::uint64_t offset, std::uint64_t size) const;
  std::string contents(std::string_view section_name) const;
  // By link-time address.
  std::string bytes_at(std::uint64_t address, std::uint64_t size) const;
  // In hexadecimal; empty if there is none.
  std::string build_id() const;

  // For libdw. Each user has a handle of its own, which holds what that user has loaded.
  ElfHandle open_handle() const;

 private:
  void read_sections(const Elf64_Ehdr& header);

  int fd_;
  std::uint64_t size_ = 0;
  bool damaged_ = false;
  std::vector<Elf64_Phdr> segments_;
  std::vector<Section> sections_;
};

std::string to_hex(std::string_view bytes);

}  // namespace conclevel::target
