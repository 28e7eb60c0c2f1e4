#include "conclevel/probe/requirements.h"

#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "conclevel/base/fd.h"

namespace conclevel {
namespace {

// bpf_task_pt_regs, which every program uses, came with this version.
constexpr std::pair kOldestKernel{5, 15};
constexpr ino_t kInitialUserNamespace = 0xEFFFFFFD;

bool has_capability(int capability) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets.at(capability / 32).effective >> (capability % 32) & 1) != 0;
}

Requirement requirement(std::string name, bool met, std::string found, std::string cost,
                        std::string remedy, bool essential = true) {
  if (met) return {std::move(name), true, essential, std::move(found), ""};
  return {std::move(name), false, essential, std::move(cost), std::move(remedy)};
}

Requirement kernel_version() {
  utsname system{};
  uname(&system);
  std::pair version{0, 0};
  std::sscanf(system.release, "%d.%d", &version.first, &version.second);
  const auto oldest = fmt::format("{}.{}", kOldestKernel.first, kOldestKernel.second);
  // Distributions backport BPF features, so an older number is only a warning: loading decides.
  return requirement("kernel version", version >= kOldestKernel, system.release,
                     fmt::format("Linux {} is older than {}, and probably lacks BPF features",
                                 system.release, oldest),
                     "use Linux " + oldest + " or later", false);
}

Requirement kernel_types() {
  return requirement("kernel type information (BTF)", access("/sys/kernel/btf/vmlinux", R_OK) == 0,
                     "/sys/kernel/btf/vmlinux", "/sys/kernel/btf/vmlinux is missing",
                     "mount /sys, or use a kernel built with CONFIG_DEBUG_INFO_BTF=y");
}

Requirement no_lockdown() {
  const auto modes = read_file("/sys/kernel/security/lockdown").value_or("");
  return requirement("kernel lockdown", modes.find("[confidentiality]") == std::string::npos,
                     "does not forbid tracing",
                     "kernel lockdown (confidentiality) forbids BPF tracing",
                     "boot with lockdown=integrity or none");
}

Requirement tracing_privileges() {
  const bool admin = has_capability(CAP_SYS_ADMIN);
  std::string missing;
  if (!admin && !has_capability(CAP_BPF)) missing = "CAP_BPF";
  if (!admin && !has_capability(CAP_PERFMON)) {
    missing += missing.empty() ? "CAP_PERFMON" : " and CAP_PERFMON";
  }
  return requirement("privileges to trace", missing.empty(), "CAP_BPF and CAP_PERFMON",
                     "no permission to trace without " + missing,
                     "run as root (sudo), or grant those capabilities");
}

Requirement initial_user_namespace() {
  struct stat own {};
  const bool initial = stat("/proc/self/ns/user", &own) != 0 || own.st_ino == kInitialUserNamespace;
  return requirement("user namespace", initial, "the host's",
                     "capabilities in a user namespace do not allow BPF tracing",
                     "run conclevel on the host, or in a privileged container");
}

Requirement matching_proc() {
  std::error_code error;
  const bool ours = std::filesystem::read_symlink("/proc/self", error) == std::to_string(getpid());
  return requirement("/proc", ours, "belongs to this PID namespace",
                     "/proc is missing, or belongs to another PID namespace",
                     "mount it (unshare --mount-proc)");
}

Requirement optional_capability(const std::string& name, bool held, std::string cost) {
  return requirement(name, held, "held", std::move(cost), "run as root, or grant " + name, false);
}

}  // namespace

std::vector<Requirement> check_requirements() {
  return {
      kernel_version(),
      kernel_types(),
      no_lockdown(),
      tracing_privileges(),
      initial_user_namespace(),
      matching_proc(),
      optional_capability("CAP_SYS_PTRACE", has_capability(CAP_SYS_PTRACE),
                          "without it, other users' processes get no names and no levels 0 to 2"),
      optional_capability(
          "CAP_DAC_READ_SEARCH",
          has_capability(CAP_DAC_READ_SEARCH) || has_capability(CAP_DAC_OVERRIDE),
          "without it, memory and files that only their owner may read give no names"),
      optional_capability("CAP_CHECKPOINT_RESTORE",
                          has_capability(CAP_CHECKPOINT_RESTORE) || has_capability(CAP_SYS_ADMIN),
                          "without it, deleted or replaced libraries give no names"),
  };
}

bool cpu_is_emulated() {
#if defined(__x86_64__)
  std::array<unsigned, 4> leaf{};
  __cpuid(0x40000000, leaf[0], leaf[1], leaf[2], leaf[3]);
  return std::string_view(reinterpret_cast<const char*>(&leaf[1]), 12) == "TCGTCGTCGTCG";
#else
  // QEMU's `max` CPU has the implementer code that Arm reserves for software. A real core's name
  // under emulation cannot be told from here.
  const auto cpus = read_file("/proc/cpuinfo", 4096).value_or("");
  return cpus.find("CPU implementer\t: 0x00") != std::string::npos;
#endif
}

}  // namespace conclevel
