#include "tests/unit/decode/subject.h"

#include <fcntl.h>
#include <gelf.h>

#include <algorithm>

#include "conclevel/base/error.h"
#include "conclevel/base/fd.h"
#include "tests/support/files.h"

namespace conclevel::test {

CodeSubject::CodeSubject(const std::string& name) {
  const std::string path = built("tests/subjects/" + name + ".o");
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.get(), ELF_C_READ, nullptr),
                                                elf_end);
  GElf_Ehdr header;
  if (!gelf_getehdr(elf.get(), &header)) throw Error("cannot read " + path);
  if (header.e_machine == EM_AARCH64) arch = Arch::arm64;

  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section));) {
    GElf_Shdr about;
    gelf_getshdr(section, &about);
    Elf_Data* data = elf_getdata(section, nullptr);
    if ((about.sh_flags & SHF_EXECINSTR) && about.sh_size > 0) {
      if (!text.empty()) throw Error(path + " has several sections of code");
      const auto* bytes = static_cast<const std::uint8_t*>(data->d_buf);
      text.assign(bytes, bytes + data->d_size);
    }
    GElf_Sym symbol;
    for (int i = 0; about.sh_type == SHT_SYMTAB && gelf_getsym(data, i, &symbol); ++i) {
      const Address start = kBase + symbol.st_value;
      symbols[elf_strptr(elf.get(), about.sh_link, symbol.st_name)] = {
          start, start + symbol.st_size, GELF_ST_TYPE(symbol.st_info) == STT_FUNC};
    }
  }
}

size_t CodeSubject::read(Address address, std::span<std::uint8_t> into) {
  ++reads;
  if (address - kBase >= text.size()) return 0;
  const size_t size = std::min<size_t>(into.size(), text.size() - (address - kBase));
  std::copy_n(&text[address - kBase], size, into.begin());
  return size;
}

std::optional<Address> CodeSubject::function_start(Address address) {
  std::optional<Address> nearest;
  for (const auto& [name, symbol] : symbols) {
    if (!jit && symbol.function && symbol.start <= address && symbol.start > nearest) {
      nearest = symbol.start;
    }
  }
  return nearest;
}

}  // namespace conclevel::test
