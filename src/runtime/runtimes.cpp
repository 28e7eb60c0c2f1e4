// Which runtimes a process uses.
#include "src/runtime/runtimes.h"

#include <algorithm>

namespace conclevel::runtime {
namespace {

template <typename Predicate>
Runtimes runtimes_where(Predicate used) {
  static const std::vector<Runtime> kAll = [] {
    std::vector<Runtime> all;
    all.reserve(kRuntimeTable.size());
    for (const auto describe : kRuntimeTable) all.push_back(describe());
    return all;
  }();
  Runtimes found;
  for (const Runtime& runtime : kAll) {
    if (used(runtime)) found.push_back(&runtime);
  }
  return found;
}

}  // namespace

bool program_defines(Target& target, std::string_view symbol) {
  return std::ranges::any_of(target.files(), [&](const LoadedFile& file) {
    return file.program && target.symbol(file, symbol);
  });
}

Runtimes detect_runtimes(Target& target) {
  const std::vector<LoadedFile> files = target.files();
  return runtimes_where([&](const Runtime& runtime) {
    const auto is_its = [&](const LoadedFile& file) { return matches(runtime.files, file.name); };
    return std::ranges::any_of(files, is_its) || (runtime.detect && runtime.detect(target));
  });
}

Runtimes runtimes_named(const std::set<std::string>& names) {
  return runtimes_where([&](const Runtime& one) { return names.contains(std::string(one.name)); });
}

}  // namespace conclevel::runtime
