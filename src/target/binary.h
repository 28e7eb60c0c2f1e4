#pragma once

#include "src/target/cache.h"
#include "src/target/dwarf/debug_info.h"
#include "src/target/elf/frame_rules.h"
#include "src/target/elf/function_index.h"
#include "src/target/elf/go_table.h"
#include "src/target/elf/symbols.h"

namespace conclevel::target {

// An open executable, library or debug file, and its tables, each parsed when it is first needed.
// There is one for each file, however many processes map it.
class Binary {
 public:
  // Null if `fd` is not open.
  static std::shared_ptr<Binary> share(Fd fd);
  // False once binaries take up half of the descriptors that we may have.
  static bool descriptors_to_spare();

  explicit Binary(Fd fd) : fd_(std::move(fd)) {}
  Binary(const Binary&) = delete;

  int fd() const { return fd_.get(); }
  const ElfFile& elf() { return elf_ ? *elf_ : elf_.emplace(fd()); }
  const Symbols& symbols() { return parsed(symbols_); }
  const FunctionIndex& functions() { return parsed(functions_); }
  const EhFrame& eh_frame() { return parsed(eh_frame_); }
  const GoTable& go_table() {
    return go_table_ ? *go_table_ : go_table_.emplace(go_table_of(elf()));
  }
  DebugInfo& debug_info() { return parsed(debug_info_); }
  AddressCache<std::optional<FrameRules>>& frame_rules() { return frame_rules_; }

  // Where dwz has moved the debug information that this file has in common with others.
  bool has_supplement() const { return supplement_ != nullptr; }
  void set_supplement(std::shared_ptr<Binary> supplement);

 private:
  template <typename Table>
  Table& parsed(std::optional<Table>& table) {
    return table ? *table : table.emplace(elf());
  }

  Fd fd_;
  std::shared_ptr<Binary> supplement_;
  std::optional<ElfFile> elf_;
  std::optional<Symbols> symbols_;
  std::optional<FunctionIndex> functions_;
  std::optional<EhFrame> eh_frame_;
  std::optional<GoTable> go_table_;
  std::optional<DebugInfo> debug_info_;
  AddressCache<std::optional<FrameRules>> frame_rules_{2048};
};

}  // namespace conclevel::target
