#include "src/target/runtimes.h"

#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

struct RuntimeSign {
  const char* runtime;
  std::string_view text;
};

// How the name of a module begins.
constexpr RuntimeSign kModuleSigns[] = {
    {"jvm", "libjvm."},    {"cpython", "libpython"}, {"cpython", "python3"}, {"openmp", "libgomp"},
    {"openmp", "libomp."}, {"openmp", "libiomp"},    {"tbb", "libtbb."},     {"rust", "libstd-"},
};

}  // namespace

std::vector<std::string> runtimes_in(const AddressSpace::Modules& modules) {
  std::set<std::string> found;
  for (const auto& [start, module] : modules) {
    for (const auto& [runtime, prefix] : kModuleSigns) {
      if (module->name().starts_with(prefix)) found.insert(runtime);
    }
    // These two are linked in, and leave sections that survive stripping.
    if (module->is_library() || !module->is_elf()) continue;
    const ElfFile& elf = module->binary()->elf();
    if (elf.section(".go.buildinfo") || elf.section(".gopclntab")) found.insert("go");
    if (has_part(elf.contents(".comment"), "rustc version")) found.insert("rust");
  }
  return {found.begin(), found.end()};
}

}  // namespace conclevel::target
