#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Reading debugging entries. libdw's dwarf_attr_integrate opens whatever .dwo path a unit names,
// and dwarf_diename, dwarf_decl_file, dwarf_aggregate_size and others call it. Use these instead.
namespace conclevel::target {

std::optional<Dwarf_Word> number_of(Dwarf_Die die, unsigned attribute);
std::optional<Dwarf_Die> referred_by(Dwarf_Die die, unsigned attribute);
// The nearest that has the attribute among `die`, its abstract origin and its declaration.
std::optional<Dwarf_Die> holder_of(Dwarf_Die die, unsigned attribute);
// These two look at the holder.
std::string_view string_of(Dwarf_Die die, unsigned attribute);
std::optional<Dwarf_Die> type_of(Dwarf_Die die);
// For DW_AT_decl_file and DW_AT_call_file.
std::string file_of(Dwarf_Die die, unsigned attribute);
// Without "..", through which clang reaches the system's headers.
std::string tidy_path(const char* path);

// `visit` returns false to stop.
template <typename Visit>
void for_each_child(Dwarf_Die parent, Visit visit) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return;
  while (visit(child) && dwarf_siblingof(&child, &child) == 0) continue;
}

// Any number of entries may share one long list, so a small file could take for ever.
constexpr size_t kMostRangesInUnit = 1 << 19;
constexpr size_t kMostRangesInFile = 1 << 23;

// Counts down `left`, and stops at 0.
template <typename Visit>
void for_each_range(Dwarf_Die die, size_t& left, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t at = 0; left > 0 && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;
       --left) {
    // Linkers move the code that they discard to address 0 or 1.
    if (start > 1 && start < end) visit(start, end);
  }
}

}  // namespace conclevel::target
