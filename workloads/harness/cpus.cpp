#include "workloads/harness/cpus.h"

#include <sched.h>

#include <array>
#include <vector>

namespace conclevel::workloads {
namespace {

// One cpu_set_t holds 1024 CPUs; Linux allows 8192.
using CpuMask = std::array<cpu_set_t, 8>;

std::vector<int> allowed_cpus() {
  CpuMask mask{};
  sched_getaffinity(0, sizeof mask, mask.data());
  std::vector<int> cpus;
  for (int cpu = 0; cpu < static_cast<int>(mask.size()) * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

// Read once, before any thread has been pinned.
const std::vector<int>& inherited_cpus() {
  static const std::vector<int> cpus = allowed_cpus();
  return cpus;
}

}  // namespace

int cpu_count() {
  return inherited_cpus().empty() ? 1 : static_cast<int>(inherited_cpus().size());
}

void pin_this_thread(int index) {
  if (inherited_cpus().empty()) return;
  CpuMask mask{};
  CPU_SET_S(inherited_cpus()[index % cpu_count()], sizeof mask, mask.data());
  // This fails only if the CPU has since been taken away, and then running unpinned is right.
  sched_setaffinity(0, sizeof mask, mask.data());
}

}  // namespace conclevel::workloads
