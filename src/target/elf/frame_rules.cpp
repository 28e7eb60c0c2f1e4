#include "src/target/elf/frame_rules.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace conclevel::target {

std::optional<FrameRules> frame_rules_at(Dwarf_CFI* table, std::uint64_t address) {
  constexpr size_t kLongestExpression = 32;
  constexpr int kRegisters = 32;
  Dwarf_Frame* frame = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, &std::free);

  FrameRules rules;
  const int return_register = dwarf_frame_info(frame, nullptr, nullptr, &rules.signal_frame);
  if (return_register < 0 || return_register >= kRegisters) return std::nullopt;
  rules.return_register = return_register;

  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (dwarf_frame_cfa(frame, &steps, &count) != 0 || count == 0 || count > kLongestExpression) {
    return std::nullopt;
  }
  rules.frame_address.assign(steps, steps + count);

  for (int number = 0; number < kRegisters; ++number) {
    std::array<Dwarf_Op, 3> room{};
    if (dwarf_frame_register(frame, number, room.data(), &steps, &count) != 0) continue;
    if (count > 0 && count <= kLongestExpression) {
      rules.saved.push_back({static_cast<unsigned>(number), {steps, steps + count}});
    }
    // No steps means "unchanged" with a null pointer, and "undefined" with any other.
    if (number == return_register && count == 0 && steps != nullptr) rules.outermost = true;
  }
  return rules;
}

EhFrame::EhFrame(const ElfFile& file) {
  // libdw loads the two sections, or all the rest of the file where there are no section headers.
  const auto too_large = [](const ElfFile::Section& section) {
    return section.name.starts_with(".eh_frame") && section.sh_size > ElfFile::kLargestTable;
  };
  const bool readable_whole = file.sections().empty() && file.size() <= ElfFile::kLargestTable;
  if (file.section(".eh_frame") == nullptr && !readable_whole) return;
  if (std::ranges::any_of(file.sections(), too_large)) return;
  elf_ = file.open_handle();
  if (elf_) table_ = dwarf_getcfi_elf(elf_.get());
}

}  // namespace conclevel::target
