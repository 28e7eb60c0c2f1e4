#include "src/target/elf/function_index.h"

#include <dwarf.h>

#include <algorithm>
#include <cstddef>

namespace conclevel::target {
namespace {

// How a frame description entry begins.
struct FdeHead {
  std::uint32_t length;
  std::uint32_t common_entry;  // 0 if this is one itself
  std::int32_t function;       // relative to this field
  std::uint32_t function_size;
};

struct SearchTableHead {
  std::uint8_t version, frames_encoding, count_encoding, row_encoding;
  std::int32_t frames;
  std::uint32_t count;
};

}  // namespace

FunctionIndex::FunctionIndex(const ElfFile& file) : file_(file) {
  const auto segment = std::ranges::find(file.segments(), PT_GNU_EH_FRAME, &Elf64_Phdr::p_type);
  if (segment != file.segments().end()) read_table(*segment);
  if (rows_.empty()) build_table();
}

void FunctionIndex::read_table(const Elf64_Phdr& segment) {
  const std::string table = file_.bytes(segment.p_offset, segment.p_filesz);
  const auto head = load<SearchTableHead>(table, 0);
  if (head.version != 1 || head.count_encoding != DW_EH_PE_udata4 ||
      head.row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
    return;
  }
  base_ = segment.p_vaddr;
  rows_.resize(std::min<size_t>(head.count, (table.size() - sizeof head) / sizeof(Row)));
  if (!rows_.empty()) std::memcpy(rows_.data(), &table[sizeof head], rows_.size() * sizeof(Row));
}

// Static executables are linked without the table.
void FunctionIndex::build_table() {
  const ElfFile::Section* section = file_.section(".eh_frame");
  if (section == nullptr) return;
  base_ = section->sh_addr;
  const std::string frames = file_.contents(".eh_frame");
  for (std::uint64_t at = 0; at < frames.size();) {
    const auto head = load<FdeHead>(frames, at);
    if (head.length == 0) break;
    if (head.common_entry != 0) {
      rows_.push_back({static_cast<std::int32_t>(at + offsetof(FdeHead, function) + head.function),
                       static_cast<std::int32_t>(at)});
    }
    at += sizeof head.length + head.length;
  }
  std::ranges::sort(rows_, {}, &Row::function);
}

std::optional<std::uint64_t> FunctionIndex::start_of(std::uint64_t address) const {
  const auto relative = static_cast<std::int64_t>(address - base_);
  const auto after =
      std::ranges::partition_point(rows_, [&](const Row& row) { return row.function <= relative; });
  if (after == rows_.begin()) return std::nullopt;
  const std::uint64_t start = base_ + after[-1].function;
  const std::uint64_t description = base_ + after[-1].description;
  const auto head = load<FdeHead>(file_.bytes_at(description, sizeof(FdeHead)), 0);
  const bool understood = description + offsetof(FdeHead, function) + head.function == start;
  if (!understood || address - start >= head.function_size) return std::nullopt;
  return start;
}

}  // namespace conclevel::target
