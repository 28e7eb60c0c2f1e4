#include <cstdlib>

#include "src/target/text/cgroups.h"
#include "src/target/text/status.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace conclevel::target;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  parse_stat(text);
  parse_status(text);
  parse_machine_ticks(text);
  if (parse_cpu_limit(text).value_or(1) <= 0) std::abort();
  if (parse_throttled_seconds(text).value_or(0) < 0) std::abort();
  // Each parser skips the lines that are meant for the other.
  for (const auto& level :
       cgroup_levels(text, parse_cpu_cgroup(text).value_or(CpuCgroup{"/a/b"}))) {
    if (!level.cgroup.starts_with('/')) std::abort();
  }
  return 0;
}
