#pragma once

#include <string>
#include <vector>

namespace conclevel {

// Something that tracing needs from the kernel or the user, and whether it is there.
struct Requirement {
  std::string name;  // "kernel type information (BTF)"
  bool met = false;
  bool essential = true;  // otherwise tracing works without it, at the cost that `detail` names
  std::string detail;     // what was found; if unmet, what that costs
  std::string remedy;     // if unmet
};

// Kernel version, BTF, lockdown, capabilities, /proc and so on. Loads nothing; takes under 1 ms.
std::vector<Requirement> check_requirements();

// Whether the CPU is QEMU's software emulation.
bool cpu_is_emulated();

}  // namespace conclevel
