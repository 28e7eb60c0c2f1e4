#include "src/target/dwarf/debug_info.h"

#include <endian.h>
#include <fmt/format.h>

#include "src/target/dwarf/member_path.h"
#include "src/target/names/demangle.h"

namespace conclevel::target {
namespace {

// "info" for .debug_info, and for .zdebug_info, its old compressed form.
std::string_view debug_section_kind(std::string_view name) {
  if (name.starts_with(".debug_")) return name.substr(7);
  return name.starts_with(".zdebug_") ? name.substr(8) : std::string_view();
}

bool has_debug_section(const ElfFile& file, std::string_view kind) {
  return std::ranges::any_of(file.sections(), [&](const ElfFile::Section& section) {
    return section.sh_type != SHT_NOBITS && debug_section_kind(section.name) == kind;
  });
}

bool is_needed(std::string_view kind) {
  constexpr std::string_view kNeeded[] = {"info",     "types",  "abbrev",      "str",
                                          "line_str", "line",   "str_offsets", "addr",
                                          "rnglists", "ranges", "frame"};
  return std::ranges::find(kNeeded, kind) != std::end(kNeeded);
}

// 0 if it is not compressed. Both kinds of header have the size in much the same place.
std::uint64_t unpacked_size(Elf_Scn* section, const GElf_Shdr& header, bool old_form) {
  if ((header.sh_flags & SHF_COMPRESSED) == 0 && !old_form) return 0;
  const Elf_Data* data = elf_rawdata(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return 0;
  const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
  return old_form ? be64toh(load<std::uint64_t>(bytes, 4)) : load<Elf64_Chdr>(bytes, 0).ch_size;
}

// DWARF is mostly zeros and small numbers, as are the ends of an address, which makes memmem crawl.
// Looking for the largest byte first is much faster.
size_t find_bytes(std::string_view section, std::string_view bytes, size_t from) {
  const auto rarity = [](char byte) {
    return static_cast<std::uint8_t>(byte + 1);
  };  // -1 is common
  const size_t key = std::ranges::max_element(bytes, {}, rarity) - bytes.begin();
  for (size_t at = from + key; (at = section.find(bytes[key], at)) != std::string_view::npos;
       ++at) {
    if (section.substr(at - key, bytes.size()) == bytes) return at - key;
  }
  return std::string_view::npos;
}

bool covers(Dwarf_Die die, Address address, size_t& ranges_left) {
  bool found = false;
  for_each_range(die, ranges_left,
                 [&](auto start, auto end) { found |= start <= address && address < end; });
  return found;
}

// Appends the inlined calls around an address, outermost first.
void find_inlined(Dwarf_Die scope, Address address, int depth, size_t& ranges_left,
                  std::vector<Dwarf_Die>& calls) {
  constexpr int kDeepest = 64;
  for_each_child(scope, [&](Dwarf_Die& die) {
    const int tag = dwarf_tag(&die);
    const bool found = (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
                       covers(die, address, ranges_left);
    if (found && tag == DW_TAG_inlined_subroutine) calls.push_back(die);
    if (found && depth < kDeepest) find_inlined(die, address, depth + 1, ranges_left, calls);
    return !found;
  });
}

}  // namespace

bool DebugInfo::is_in(const ElfFile& file) {
  return has_debug_section(file, "info");
}

bool DebugInfo::has_frames(const ElfFile& file) {
  return has_debug_section(file, "frame");
}

DebugInfo::DebugInfo(const ElfFile& file) {
  if (!is_in(file) && !has_frames(file) && !has_debug_section(file, "str")) return;
  elf_ = file.open_handle();
  if (elf_ && load_sections()) dwarf_ = dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr);
  if (dwarf_ != nullptr) list_units();
  if (problem_.empty() && is_in(file) && units_by_entries_.empty()) {
    problem_ = "is malformed, or compressed in a way that this libelf does not know";
  }
}

// libdw loads every section that it knows. Marking the others as empty, in our copy of the headers,
// saves the memory for location lists and macros, and hides the links to other files.
bool DebugInfo::load_sections() {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) return false;
  std::uint64_t room = kLargest;
  const auto fits = [&](std::uint64_t size) {
    if (size > room) problem_ = fmt::format("is over the limit of {} MB", kLargest >> 20);
    room -= std::min(size, room);
    return problem_.empty();
  };
  GElf_Shdr header;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    if (gelf_getshdr(section, &header) == nullptr) return false;
    if (elf_ndxscn(section) == names || header.sh_type == SHT_NOBITS) continue;
    const char* name = elf_strptr(elf_.get(), names, header.sh_name);
    if (name == nullptr) return false;
    const std::string_view kind = debug_section_kind(name);
    if (!is_needed(kind)) {
      header.sh_type = SHT_NOBITS;
      if (gelf_update_shdr(section, &header) == 0) return false;
      continue;
    }
    const bool old_form = name[1] == 'z';
    if (!fits(header.sh_size) || !fits(unpacked_size(section, header, old_form))) return false;
    if ((header.sh_flags & SHF_COMPRESSED) != 0 && elf_compress(section, 0, 0) < 0) return false;
    if (old_form) elf_compress_gnu(section, 0, 0);
    const Elf_Data* data = elf_getdata(section, nullptr);
    if (data == nullptr) return false;
    if (data->d_buf == nullptr || data->d_size == 0) continue;
    char* bytes = static_cast<char*>(data->d_buf);
    // Older versions of libdw trust the last string to end.
    if (kind == "str" || kind == "line_str") bytes[data->d_size - 1] = '\0';
    if (kind == "info") entries_ = {bytes, data->d_size};
    if (kind == "addr") addresses_ = {bytes, data->d_size};
  }
  return true;
}

// From the first entry of each unit, because clang leaves out .debug_aranges.
void DebugInfo::list_units() {
  Dwarf_Die die;
  std::uint8_t type = 0;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf_, unit, &unit, nullptr, &type, &die, nullptr) == 0;) {
    if (type != DW_UT_compile && type != DW_UT_partial && type != DW_UT_skeleton) continue;
    units_by_code_.add(die);
    units_by_entries_.emplace(dwarf_dieoffset(&die), die);
    if (const auto base = number_of(die, DW_AT_addr_base)) units_by_addresses_.emplace(*base, die);
  }
  units_by_code_.sort();
}

void DebugInfo::set_supplement(DebugInfo& supplement) {
  if (dwarf_ != nullptr && supplement.dwarf_ != nullptr) dwarf_setalt(dwarf_, supplement.dwarf_);
}

std::string DebugInfo::function_name(Dwarf_Die function) {
  const std::string_view symbol = string_of(function, DW_AT_linkage_name);
  if (!symbol.empty()) return readable_name(symbol);
  // Go's names are complete, and have brackets that belong.
  const std::string_view name = string_of(function, DW_AT_name);
  const bool go = name.find('.') < name.find('<');
  return go ? readable_name(name) : shortened(units_.qualified_name(function));
}

Stack DebugInfo::frames_at(Address address) {
  auto unit = units_by_code_.at(address);
  if (!unit) return {};
  Frame frame;
  if (Dwarf_Line* line = dwarf_getsrc_die(&*unit, address)) {
    frame.file = tidy_path(dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &frame.line);
  }
  const auto function = units_.of(*unit).function_at(address);
  if (!function) return {frame};

  std::vector<Dwarf_Die> calls{*function};
  size_t ranges_left = kMostRangesInUnit;
  find_inlined(*function, address, 0, ranges_left, calls);
  Stack frames;
  for (; !calls.empty(); calls.pop_back()) {
    frame.function = function_name(calls.back());
    frames.push_back(frame);
    // An inlined call records where its caller made it.
    frame.file = file_of(calls.back(), DW_AT_call_file);
    frame.line = static_cast<int>(number_of(calls.back(), DW_AT_call_line).value_or(0));
  }
  return frames;
}

// Nothing indexes variables by address, and parsing every unit takes seconds. But the address is
// there as eight bytes, either in the variable's entry or in its unit's table of addresses, and
// searching for bytes is fast.
std::optional<Dwarf_Die> DebugInfo::find_variable(Address start) {
  const auto search = [&](std::string_view section, const std::string& bytes,
                          const std::map<std::uint64_t, Dwarf_Die>& units) {
    constexpr int kMostUnits = 16;
    std::optional<Dwarf_Die> variable;
    std::uint64_t from = 0;
    for (int tried = 0; tried < kMostUnits && !variable && from < section.size(); ++tried) {
      const size_t hit = find_bytes(section, bytes, from);
      if (hit == std::string_view::npos) break;
      const auto next = units.upper_bound(hit);
      if (next != units.begin()) variable = units_.of(std::prev(next)->second).variable_at(start);
      from = next != units.end() ? next->first : section.size();
    }
    return variable;
  };
  const std::string address(reinterpret_cast<const char*>(&start), sizeof start);
  if (auto variable = search(addresses_, address, units_by_addresses_)) return variable;
  return search(entries_, std::string{1 + sizeof start, DW_OP_addr} + address, units_by_entries_);
}

std::optional<std::string> DebugInfo::member_path(Address start, std::uint64_t offset) {
  const auto variable = variables_.get(start, [&] { return find_variable(start); });
  if (!variable) return std::nullopt;
  return member_path_in(*variable, offset, units_);
}

}  // namespace conclevel::target
