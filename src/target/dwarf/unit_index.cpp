#include "src/target/dwarf/unit_index.h"

#include "src/target/elf/elf_file.h"

namespace conclevel::target {
namespace {

bool is_aggregate(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

std::optional<std::uint64_t> fixed_address(Dwarf_Die variable) {
  Dwarf_Attribute location;
  Dwarf_Block block;
  // Looking at the bytes spares libdw from parsing and keeping the location of every local. It also
  // refuses the form that Go uses.
  if (dwarf_formblock(dwarf_attr(&variable, DW_AT_location, &location), &block) != 0) {
    return std::nullopt;
  }
  const std::string_view bytes(reinterpret_cast<const char*>(block.data), block.length);
  const auto operation = load<std::uint8_t>(bytes, 0);
  if (operation == DW_OP_addr && bytes.size() == 9) return load<std::uint64_t>(bytes, 1);

  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (operation != DW_OP_addrx || dwarf_getlocation(&location, &steps, &count) != 0 || count != 1) {
    return std::nullopt;
  }
  Dwarf_Attribute slot;
  Dwarf_Addr address = 0;
  if (dwarf_getlocation_attr(&location, steps, &slot) != 0 ||
      dwarf_formaddr(&slot, &address) != 0) {
    return std::nullopt;
  }
  return address;
}

}  // namespace

void CodeRanges::add(Dwarf_Die die) {
  const size_t before = ranges_.size();
  for_each_range(die, ranges_left_, [&](auto start, auto end) {
    ranges_.push_back({start, end, dies_.size()});
  });
  if (ranges_.size() > before) dies_.push_back(die);
}

void CodeRanges::sort() {
  // Every unit with a copy of an inline function may claim the one that the linker kept, which is
  // the first. That one goes last, where lookups begin.
  std::ranges::sort(ranges_, [](const Range& a, const Range& b) {
    return a.start != b.start ? a.start < b.start : a.die > b.die;
  });
}

std::optional<Dwarf_Die> CodeRanges::at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
  if (after == ranges_.begin() || address >= after[-1].end) return std::nullopt;
  return dies_[after[-1].die];
}

UnitIndex::UnitIndex(Dwarf_Die unit) {
  walk(unit, -1, 0, false);
  functions_.sort();
}

void UnitIndex::walk(Dwarf_Die parent, int scope, int depth, bool in_std) {
  constexpr int kDeepest = 64;
  if (depth > kDeepest) return;
  int open = -1;
  for_each_child(parent, [&](Dwarf_Die& die) {
    if (steps_left_ == 0) return false;
    --steps_left_;
    if (open >= 0) scopes_[open].end = die.addr;
    open = -1;
    const int tag = dwarf_tag(&die);
    const bool function = tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration) == 0;
    if (function) functions_.add(die);
    if (tag == DW_TAG_variable) {
      if (const auto address = fixed_address(die)) variables_.emplace(*address, die);
    } else if (tag == DW_TAG_lexical_block) {
      walk(die, scope, depth + 1, in_std);
    } else if ((function || tag == DW_TAG_namespace || is_aggregate(tag)) &&
               dwarf_haschildren(&die) > 0) {
      open = static_cast<int>(scopes_.size());
      scopes_.push_back({die, nullptr, scope});
      // The C++ library's classes are most of a unit, and their methods are defined outside them.
      const bool library =
          in_std || (tag == DW_TAG_namespace && depth == 0 &&
                     number_of(parent, DW_AT_language) != Dwarf_Word{DW_LANG_Rust} &&
                     string_of(die, DW_AT_name) == "std");
      if (!library || !is_aggregate(tag)) walk(die, open, depth + 1, library);
    }
    return true;
  });
}

std::optional<Dwarf_Die> UnitIndex::function_at(std::uint64_t address) const {
  return functions_.at(address);
}

std::optional<Dwarf_Die> UnitIndex::variable_at(std::uint64_t start) const {
  const auto found = variables_.find(start);
  return found != variables_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<Dwarf_Die> UnitIndex::scopes_of(Dwarf_Die die) const {
  const auto after = std::ranges::partition_point(
      scopes_, [&](const Scope& scope) { return scope.die.addr < die.addr; });
  std::vector<Dwarf_Die> around;
  for (int at = static_cast<int>(after - scopes_.begin()) - 1; at >= 0; at = scopes_[at].parent) {
    // If a scope ends before the entry, then so did those inside it that seemed open-ended.
    const Scope& scope = scopes_[at];
    if (scope.end != nullptr && scope.end <= die.addr) {
      around.clear();
    } else {
      around.insert(around.begin(), scope.die);
    }
  }
  return around;
}

const UnitIndex& UnitIndexes::of(Dwarf_Die die) {
  constexpr size_t kMostUnits = 256;
  if (const auto found = units_.find(die.cu); found != units_.end()) return found->second;
  if (units_.size() >= kMostUnits) units_.clear();
  Dwarf_Die unit = die;
  dwarf_diecu(&die, &unit, nullptr, nullptr);
  return units_.try_emplace(die.cu, unit).first->second;
}

std::string UnitIndexes::qualified_name(Dwarf_Die die) {
  std::string name;
  // A function's definition may stand apart from its declaration, which has the scopes.
  for (int hops = 0; hops < 8; ++hops) {
    const auto named = holder_of(die, DW_AT_name);
    if (!named) break;
    name.insert(0, string_of(*named, DW_AT_name));
    std::vector<Dwarf_Die> scopes = of(*named).scopes_of(*named);
    for (; !scopes.empty() && dwarf_tag(&scopes.back()) != DW_TAG_subprogram; scopes.pop_back()) {
      std::string part(string_of(scopes.back(), DW_AT_name));
      if (part.empty() && name.starts_with("operator()")) part = "{lambda}";
      if (!part.empty()) name.insert(0, part + "::");
    }
    if (scopes.empty() || !holder_of(scopes.back(), DW_AT_name)) break;
    die = scopes.back();
    name.insert(0, "::");
  }
  return name;
}

}  // namespace conclevel::target
