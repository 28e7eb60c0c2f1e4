// The tables of an executable, which its owner chooses. libdw is not instrumented, so this guides
// the fuzzer only through our own readers.
#include <sys/mman.h>

#include <cstdlib>

#include "src/target/binary.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace conclevel;
  using namespace conclevel::target;
  Fd file(memfd_create("elf", MFD_CLOEXEC));
  if (!write_all(file.get(), {reinterpret_cast<const char*>(data), size})) std::abort();
  Binary binary(std::move(file));
  binary.elf().build_id();
  for (const char* name : {".text", ".data", ".bss"}) {
    const auto& sections = binary.elf().sections();
    const auto section = std::ranges::find(sections, name, &ElfFile::Section::name);
    if (section == sections.end()) continue;
    for (const Address address : {section->sh_addr, section->sh_addr + section->sh_size - 1}) {
      binary.functions().start_of(address);
      binary.go_table().lines_at(address);
      frame_rules_at(binary.eh_frame().table(), address);
      binary.debug_info().frames_at(address);
      if (const auto symbol = binary.symbols().at(address)) {
        binary.debug_info().member_path(symbol->start, address - symbol->start);
      }
    }
  }
  return 0;
}
