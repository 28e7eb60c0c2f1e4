#include "src/target/elf/elf_file.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "src/target/files.h"

namespace conclevel::target {
namespace {

constexpr std::uint64_t kLargestNames = 1 << 20;

// libelf loads and unpacks the table of section names whole. libdw knows sections by name alone, so
// a table that was itself called .gnu_debugaltlink would make it open any path.
bool has_harmless_names(Elf* elf) {
  size_t sections = 0;
  size_t table = 0;
  if (elf_getshdrnum(elf, &sections) != 0 || elf_getshdrstrndx(elf, &table) != 0) return false;
  if (sections == 0) return true;
  GElf_Shdr header;
  if (gelf_getshdr(elf_getscn(elf, table), &header) == nullptr || header.sh_size > kLargestNames ||
      (header.sh_flags & SHF_COMPRESSED) != 0) {
    return false;
  }
  const char* name = elf_strptr(elf, table, header.sh_name);
  return name != nullptr &&
         (std::strcmp(name, ".shstrtab") == 0 || std::strcmp(name, ".strtab") == 0);
}

}  // namespace

ElfFile::ElfFile(int fd) : fd_(fd) {
  struct stat status {};
  if (fstat(fd, &status) == 0) size_ = status.st_size;
  const auto header = load<Elf64_Ehdr>(bytes(0, sizeof(Elf64_Ehdr)), 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB) {
    damaged_ = true;
    return;
  }
  const std::string table = bytes(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t at = 0; at + sizeof(Elf64_Phdr) <= table.size(); at += sizeof(Elf64_Phdr)) {
    segments_.push_back(load<Elf64_Phdr>(table, at));
  }
  read_sections(header);
  damaged_ |= segments_.size() != header.e_phnum || sections_.size() != header.e_shnum;
}

void ElfFile::read_sections(const Elf64_Ehdr& header) {
  constexpr size_t kLongestName = 64;
  const std::string table = bytes(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto strings = load<Elf64_Shdr>(table, header.e_shstrndx * sizeof(Elf64_Shdr));
  const std::string names = bytes(strings.sh_offset, std::min(strings.sh_size, kLargestNames));
  for (size_t at = 0; at + sizeof(Elf64_Shdr) <= table.size(); at += sizeof(Elf64_Shdr)) {
    Section section{load<Elf64_Shdr>(table, at), {}};
    if (section.sh_name < names.size()) {
      const char* name = &names[section.sh_name];
      section.name.assign(name, strnlen(name, kLongestName));
    } else {
      damaged_ = true;
    }
    const bool fits = section.sh_offset <= size_ && section.sh_size <= size_ - section.sh_offset;
    if (section.sh_type != SHT_NOBITS && !fits) {
      section.sh_type = SHT_NOBITS;
      damaged_ = true;
    }
    sections_.push_back(std::move(section));
  }
}

const ElfFile::Section* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found != sections_.end() && found->sh_type != SHT_NOBITS ? &*found : nullptr;
}

std::string ElfFile::bytes(std::uint64_t offset, std::uint64_t size) const {
  if (offset > size_ || size > kLargestTable) return {};
  std::string bytes(std::min(size, size_ - offset), '\0');
  bytes.resize(read_at(fd_, offset, bytes.data(), bytes.size()));
  return bytes;
}

std::string ElfFile::contents(std::string_view section_name) const {
  const Section* found = section(section_name);
  return found != nullptr ? bytes(found->sh_offset, found->sh_size) : std::string();
}

std::string ElfFile::bytes_at(std::uint64_t address, std::uint64_t size) const {
  for (const Elf64_Phdr& segment : segments_) {
    const std::uint64_t within = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && within < segment.p_filesz) {
      return bytes(segment.p_offset + within, std::min(size, segment.p_filesz - within));
    }
  }
  return {};
}

std::string ElfFile::build_id() const {
  constexpr size_t kStart = sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU;
  const std::string note = contents(".note.gnu.build-id");
  const auto header = load<Elf64_Nhdr>(note, 0);
  if (header.n_type != NT_GNU_BUILD_ID || note.size() < kStart || header.n_descsz > 64) return {};
  return to_hex(note.substr(kStart, header.n_descsz));
}

ElfHandle ElfFile::open_handle() const {
  // With no count in the header, libelf would take one of any size from the first section.
  const auto header = load<Elf64_Ehdr>(bytes(0, sizeof(Elf64_Ehdr)), 0);
  if (header.e_shnum == 0 && header.e_shoff != 0) return nullptr;
  if (segments_.empty() && sections_.empty()) return nullptr;
  elf_version(EV_CURRENT);
  ElfHandle elf(elf_begin(fd_, ELF_C_READ, nullptr));
  return elf && has_harmless_names(elf.get()) ? std::move(elf) : nullptr;
}

std::string to_hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

}  // namespace conclevel::target
