#pragma once

#include "conclevel/model/basics.h"
#include "src/target/cache.h"
#include "src/target/dwarf/unit_index.h"
#include "src/target/elf/elf_file.h"

namespace conclevel::target {

// The DWARF of one file. Addresses are link-time ones. Only the units that are asked about are
// parsed, and libdw never opens a file by itself.
class DebugInfo {
 public:
  // The most that is loaded from one file, once unpacked.
  static constexpr std::uint64_t kLargest = std::uint64_t{1} << 30;

  static bool is_in(const ElfFile& file);
  static bool has_frames(const ElfFile& file);

  explicit DebugInfo(const ElfFile& file);
  DebugInfo(const DebugInfo&) = delete;
  ~DebugInfo() { dwarf_end(dwarf_); }

  // Why what the file has cannot be used, such as "is malformed"; or empty.
  const std::string& problem() const { return problem_; }
  void set_supplement(DebugInfo& supplement);

  // Function, file and line, innermost first. Empty if no unit covers the address.
  Stack frames_at(Address address);
  // See member_path.h. Empty if no variable is described at `start`.
  std::optional<std::string> member_path(Address start, std::uint64_t offset);
  // .debug_frame; may be null.
  Dwarf_CFI* frame_table() { return dwarf_ != nullptr ? dwarf_getcfi(dwarf_) : nullptr; }

 private:
  bool load_sections();
  void list_units();
  std::string function_name(Dwarf_Die function);
  std::optional<Dwarf_Die> find_variable(Address start);

  ElfHandle elf_;
  Dwarf* dwarf_ = nullptr;
  std::string problem_;
  std::string_view entries_;    // .debug_info
  std::string_view addresses_;  // .debug_addr

  // Units by their code, and by where their part of each of those sections begins.
  CodeRanges units_by_code_{kMostRangesInFile};
  std::map<std::uint64_t, Dwarf_Die> units_by_entries_;
  std::map<std::uint64_t, Dwarf_Die> units_by_addresses_;
  UnitIndexes units_;
  AddressCache<std::optional<Dwarf_Die>> variables_{1024};
};

}  // namespace conclevel::target
