#include "src/target/dwarf/member_path.h"

#include <fmt/format.h>

#include "src/target/names/library.h"

namespace conclevel::target {
namespace {

// Types in a malformed file can contain themselves.
constexpr int kDeepestType = 32;

// Another name for a type, or the same type with a qualifier.
bool is_alias(int tag) {
  return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
         tag == DW_TAG_atomic_type || tag == DW_TAG_restrict_type;
}

// 0 stands for an unknown length.
std::vector<std::uint64_t> dimensions_of(Dwarf_Die array) {
  std::vector<std::uint64_t> lengths;
  for_each_child(array, [&](Dwarf_Die& range) {
    const auto last = number_of(range, DW_AT_upper_bound);
    lengths.push_back(number_of(range, DW_AT_count).value_or(last ? *last + 1 : 0));
    return lengths.size() < kDeepestType;
  });
  return lengths;
}

// 0 if unknown, as for a class that this unit only declares.
std::uint64_t size_of(std::optional<Dwarf_Die> type) {
  std::uint64_t count = 1;
  for (int depth = 0; type && depth < kDeepestType; ++depth, type = type_of(*type)) {
    if (const auto size = number_of(*type, DW_AT_byte_size)) return count * *size;
    const int tag = dwarf_tag(&*type);
    if (tag == DW_TAG_array_type) {
      for (const std::uint64_t length : dimensions_of(*type)) count *= length;
    } else if (!is_alias(tag)) {
      return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ? count * 8 : 0;
    }
  }
  return 0;
}

struct Member {
  Dwarf_Die die;
  std::uint64_t start;
};

// The member or base class that holds a byte. Empty bases and unions make several candidates.
std::optional<Member> member_at(Dwarf_Die type, std::uint64_t offset) {
  std::optional<Member> best;
  std::uint64_t best_size = 0;
  for_each_child(type, [&](Dwarf_Die& die) {
    const int tag = dwarf_tag(&die);
    if (tag != DW_TAG_member && tag != DW_TAG_inheritance) return true;
    if (dwarf_hasattr(&die, DW_AT_declaration) != 0) return true;  // static
    auto start = number_of(die, DW_AT_data_member_location);
    if (dwarf_hasattr(&die, DW_AT_data_member_location) == 0) {
      start = number_of(die, DW_AT_data_bit_offset).value_or(0) / 8;
    }
    if (!start || *start > offset) return true;
    const std::uint64_t size = size_of(type_of(die));
    if (size > 0 && offset - *start >= size) return true;
    const bool after_base = best && dwarf_tag(&best->die) == DW_TAG_inheritance &&
                            (tag == DW_TAG_member || size > best_size);
    if (!best || *start > best->start || after_base || (best_size == 0 && size > 0)) {
      best = Member{die, *start};
      best_size = size;
    }
    return true;
  });
  return best;
}

}  // namespace

std::string member_path_in(Dwarf_Die variable, std::uint64_t offset, UnitIndexes& units) {
  std::string path;
  const auto with_offset = [&] { return offset > 0 ? fmt::format("{}+{}", path, offset) : path; };
  auto type = type_of(variable);
  for (int depth = 0; type && depth < kDeepestType; ++depth) {
    const int tag = dwarf_tag(&*type);
    if (is_alias(tag)) {
      // The C library's locks are unnamed unions, known by their typedefs.
      if (is_library_type(string_of(*type, DW_AT_name))) return path;
      type = type_of(*type);
    } else if (tag == DW_TAG_array_type) {
      const std::vector<std::uint64_t> lengths = dimensions_of(*type);
      type = type_of(*type);
      for (size_t i = 0; i < lengths.size(); ++i) {
        std::uint64_t stride = size_of(type);
        for (size_t inner = i + 1; inner < lengths.size(); ++inner) stride *= lengths[inner];
        if (stride == 0) return with_offset();
        path += fmt::format("[{}]", offset / stride);
        offset %= stride;
      }
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
               tag == DW_TAG_union_type) {
      const std::string name = units.qualified_name(*type);
      const bool in_std = name.starts_with("std::");
      const bool array = in_std && string_of(*type, DW_AT_name).starts_with("array<");
      const bool pair = in_std && string_of(*type, DW_AT_name).starts_with("pair<");
      // A declared file is the better witness: a C++ program may have its own "core::".
      const std::string file = in_std ? "" : file_of(*type, DW_AT_decl_file);
      const bool library = file.empty() ? is_library_type(name) : is_system_source(file);
      if (library && !array && !pair) return path;

      const auto member = member_at(*type, offset);
      if (!member) return with_offset();
      const std::string_view field = string_of(member->die, DW_AT_name);
      if (!array && !field.empty()) path.append(".").append(field);
      offset -= member->start;
      type = type_of(member->die);
    } else {
      return path;
    }
  }
  return with_offset();
}

}  // namespace conclevel::target
