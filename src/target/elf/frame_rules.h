#pragma once

#include <elfutils/libdw.h>

#include "src/target/elf/elf_file.h"

namespace conclevel::target {

// A DWARF expression, copied out of libdw.
using Expression = std::vector<Dwarf_Op>;

// How to get from the registers at one instruction to those of its caller.
struct FrameRules {
  struct Saved {
    unsigned number;
    Expression where;
  };
  Expression frame_address;  // the caller's stack pointer
  std::vector<Saved> saved;  // the other registers are unchanged
  unsigned return_register = 0;
  bool outermost = false;
  bool signal_frame = false;  // the "caller" was interrupted, so its address follows no call
};

// From .eh_frame or .debug_frame; `table` may be null.
std::optional<FrameRules> frame_rules_at(Dwarf_CFI* table, std::uint64_t address);

// A file's .eh_frame.
class EhFrame {
 public:
  explicit EhFrame(const ElfFile& file);
  EhFrame(const EhFrame&) = delete;
  ~EhFrame() { dwarf_cfi_end(table_); }

  Dwarf_CFI* table() const { return table_; }

 private:
  ElfHandle elf_;
  Dwarf_CFI* table_ = nullptr;
};

}  // namespace conclevel::target
