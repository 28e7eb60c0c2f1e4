#include "src/target/elf/go_table.h"

namespace conclevel::target {
namespace {

// Some linkers leave the pointers of a position-independent program at 0, for the loader to fill.
std::string relocated_contents(const ElfFile& file, const ElfFile::Section& section) {
  std::string bytes = file.bytes(section.sh_offset, section.sh_size);
  const std::string relocations = file.contents(".rela.dyn");
  for (size_t at = 0; at < relocations.size(); at += sizeof(Elf64_Rela)) {
    const auto relocation = load<Elf64_Rela>(relocations, at);
    const auto type = ELF64_R_TYPE(relocation.r_info);
    const std::uint64_t within = relocation.r_offset - section.sh_addr;
    if ((type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE) && within < bytes.size() &&
        bytes.size() - within >= sizeof relocation.r_addend) {
      std::memcpy(&bytes[within], &relocation.r_addend, sizeof relocation.r_addend);
    }
  }
  return bytes;
}

}  // namespace

GoTable go_table_of(const ElfFile& file) {
  const auto read = [&file](std::uint64_t at, std::uint64_t size) {
    return file.bytes_at(at, size);
  };
  for (const std::string_view name : GoTable::kModuleSections) {
    if (const auto* section = file.section(name)) return {relocated_contents(file, *section), read};
  }
  return {{}, read};
}

}  // namespace conclevel::target
