#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "conclevel/base/fd.h"
#include "conclevel/store/profile.h"

namespace conclevel {
namespace {

// The first CPU's value, from a line such as "model name\t: AMD EPYC".
std::string cpuinfo_value(const std::string& cpuinfo, std::string_view key) {
  std::istringstream lines(cpuinfo);
  for (std::string line; std::getline(lines, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with(key) && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "";
}

std::string cpu_model() {
  const std::string cpuinfo = read_file("/proc/cpuinfo", 16 << 10).value_or("");
  std::string model = cpuinfo_value(cpuinfo, "model name");
  // arm64 gives numbers only.
  if (const std::string part = cpuinfo_value(cpuinfo, "CPU part"); !part.empty()) {
    model = "implementer " + cpuinfo_value(cpuinfo, "CPU implementer") + ", part " + part;
  }
  // A hypervisor may put any bytes here, and JSON would not give them back.
  std::replace_if(
      model.begin(), model.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return model;
}

}  // namespace

Machine this_machine() {
  utsname system{};
  uname(&system);
  return {system.machine, cpu_model(), static_cast<int>(sysconf(_SC_NPROCESSORS_CONF))};
}

}  // namespace conclevel
