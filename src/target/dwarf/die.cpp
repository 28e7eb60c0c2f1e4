#include "src/target/dwarf/die.h"

#include <cstring>
#include <filesystem>

namespace conclevel::target {

std::optional<Dwarf_Word> number_of(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&die, attribute, &found), &value) != 0) return std::nullopt;
  return value;
}

std::optional<Dwarf_Die> referred_by(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Die other;
  if (dwarf_formref_die(dwarf_attr(&die, attribute, &found), &other) == nullptr)
    return std::nullopt;
  return other;
}

std::optional<Dwarf_Die> holder_of(Dwarf_Die die, unsigned attribute) {
  constexpr int kLongestChain = 8;
  for (int step = 0; step < kLongestChain; ++step) {
    if (dwarf_hasattr(&die, attribute) != 0) return die;
    auto next = referred_by(die, DW_AT_abstract_origin);
    if (!next) next = referred_by(die, DW_AT_specification);
    if (!next) break;
    die = *next;
  }
  return std::nullopt;
}

std::string_view string_of(Dwarf_Die die, unsigned attribute) {
  constexpr size_t kLongest = 2048;
  auto holder = holder_of(die, attribute);
  Dwarf_Attribute found;
  const char* text = holder ? dwarf_formstring(dwarf_attr(&*holder, attribute, &found)) : nullptr;
  return text != nullptr ? std::string_view(text, strnlen(text, kLongest)) : std::string_view();
}

std::optional<Dwarf_Die> type_of(Dwarf_Die die) {
  const auto holder = holder_of(die, DW_AT_type);
  const auto type = holder ? referred_by(*holder, DW_AT_type) : std::nullopt;
  const auto in_type_unit = type ? referred_by(*type, DW_AT_signature) : std::nullopt;
  return in_type_unit ? in_type_unit : type;
}

std::string file_of(Dwarf_Die die, unsigned attribute) {
  const auto number = number_of(die, attribute);
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (!number || dwarf_diecu(&die, &unit, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {};
  }
  return tidy_path(dwarf_filesrc(files, *number, nullptr, nullptr));
}

std::string tidy_path(const char* path) {
  constexpr size_t kLongest = 1024;
  if (path == nullptr) return {};
  std::string text(path, strnlen(path, kLongest));
  if (text.find("./") == std::string::npos) return text;
  return std::filesystem::path(text).lexically_normal();
}

}  // namespace conclevel::target
