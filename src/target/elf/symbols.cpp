#include "src/target/elf/symbols.h"

#include <algorithm>
#include <set>

namespace conclevel::target {
namespace {

// Of several names for one thing, the one that programs use: "malloc", not "__GI___libc_malloc".
bool is_plainer(const std::string& name, const std::string& other) {
  return std::pair(name.find_first_not_of('_'), name.size()) <
         std::pair(other.find_first_not_of('_'), other.size());
}

}  // namespace

Symbols::Symbols(const ElfFile& file) : file_(file) {
  const ElfFile::Section* table = file.section(".symtab");
  if (table == nullptr) table = file.section(".dynsym");
  if (table == nullptr || table->sh_link >= file.sections().size()) return;
  if (table->sh_size > ElfFile::kLargestTable) return;
  names_offset_ = file.sections()[table->sh_link].sh_offset;
  names_size_ = file.sections()[table->sh_link].sh_size;

  constexpr std::uint64_t kChunk = 2048 * sizeof(Elf64_Sym);
  for (std::uint64_t done = 0; done < table->sh_size; done += kChunk) {
    const std::string chunk =
        file.bytes(table->sh_offset + done, std::min(kChunk, table->sh_size - done));
    for (size_t at = 0; at < chunk.size(); at += sizeof(Elf64_Sym)) {
      const auto symbol = load<Elf64_Sym>(chunk, at);
      const int type = ELF64_ST_TYPE(symbol.st_info);
      if (type != STT_FUNC && type != STT_OBJECT && type != STT_GNU_IFUNC) continue;
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS || symbol.st_size == 0)
        continue;
      const auto size = static_cast<std::uint32_t>(std::min<Elf64_Xword>(symbol.st_size, ~0U));
      entries_.push_back({symbol.st_value, size, symbol.st_name});
    }
  }
  std::ranges::sort(entries_, {}, &Entry::start);
}

std::optional<Symbol> Symbols::at(std::uint64_t address) const {
  // Aliases share a start, and now and then one symbol lies inside another.
  constexpr int kLookBack = 16;
  std::optional<Symbol> best;
  auto entry = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  for (int step = 0; step < kLookBack && entry != entries_.begin(); ++step) {
    --entry;
    if (best && entry->start != best->start) break;
    if (address - entry->start >= entry->size) continue;
    std::string name = name_of(*entry);
    if (!name.empty() && (!best || is_plainer(name, best->name))) {
      best = Symbol{entry->start, std::move(name)};
    }
  }
  return best;
}

std::optional<Extent> Symbols::named(std::string_view name) const {
  const auto known = searched_.find(name);
  return known != searched_.end() ? known->second : searched_[std::string(name)] = search(name);
}

// The names are read a piece at a time, since a large program has tens of megabytes of them.
std::optional<Extent> Symbols::search(std::string_view name) const {
  constexpr std::uint64_t kPiece = 256 << 10;
  const std::string wanted = std::string(name) + '\0';
  std::set<std::uint64_t> places;  // a linker lets a name share the end of a longer one
  for (std::uint64_t from = 0; from < std::min(names_size_, ElfFile::kLargestTable);
       from += kPiece) {
    const std::string text = file_.bytes(names_offset_ + from, kPiece + wanted.size());
    constexpr size_t kMostPlaces = 4096;
    for (size_t at = text.find(wanted); at < kPiece && places.size() < kMostPlaces;
         at = text.find(wanted, at + 1)) {
      places.insert(from + at);
    }
  }
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return places.contains(entry.name); });
  if (found == entries_.end()) return std::nullopt;
  return Extent{found->start, found->size};
}

std::string Symbols::name_of(const Entry& entry) const {
  constexpr std::uint64_t kLongestName = 2048;
  if (entry.name >= names_size_) return {};
  const std::string text =
      file_.bytes(names_offset_ + entry.name, std::min(kLongestName, names_size_ - entry.name));
  return text.substr(0, std::strcspn(text.c_str(), "@"));
}

}  // namespace conclevel::target
