#include "src/probe/loader.h"

#include <bpf/bpf.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "conclevel/base/error.h"
#include "conclevel/probe/requirements.h"
#include "src/probe/call_classes.h"

namespace conclevel {
namespace {

constexpr ino_t kInitialPidNamespace = 0xEFFFFFFC;
// Tables shrink on big machines, where each CPU sees fewer of the threads anyway.
constexpr size_t kTableBytes = 64 << 20;
constexpr size_t kMostSlots = CL_MOST_SLOTS;
constexpr size_t kFewestSlots = 128;
// Room for a tenth of a second of samples, and for a slice's stacks.
constexpr size_t kRingBytesPerCpu = 128 << 10;
constexpr size_t kSmallestRing = 2 << 20;
// Threads that have slept while the hooks were on, and are still alive. Each takes 150 bytes.
constexpr unsigned kRememberedThreads = 24576;
// For the programs, their maps and links, and the files of one small target.
constexpr unsigned kFewestDescriptors = 56;

int print_libbpf(libbpf_print_level level, const char* format, va_list arguments) {
  return level == LIBBPF_DEBUG ? 0 : std::vfprintf(stderr, format, arguments);
}

bool in_pid_namespace() {
  struct stat own {};
  return stat("/proc/self/ns/pid", &own) == 0 && own.st_ino != kInitialPidNamespace;
}

Error too_few_descriptors() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return Error{
      fmt::format("the limit of {} open files is too low to trace; raise it with `ulimit -n 1024`",
                  files.rlim_cur)};
}

Error load_failure(int error) {
  if (error == EMFILE) return too_few_descriptors();
  const Requirement version = check_requirements().front();
  if (!version.met) return Error{version.detail + "; " + version.remedy};
  if (error == EPERM) {
    return Error{
        "the kernel refuses BPF programs despite our privileges; look for kernel lockdown, a "
        "seccomp filter or a security module (--verbose shows the kernel's log)"};
  }
  if (error == ENOMEM) return Error{"no memory for the BPF maps; raise the cgroup's memory limit"};
  return Error{fmt::format(
      "this kernel does not accept the BPF programs ({}); it needs BPF tracing with BTF and no "
      "lockdown: see `conclevel doctor`, and --verbose for the kernel's log",
      std::strerror(error))};
}

void size_maps(conclevel_bpf& skeleton, unsigned cpus) {
  const unsigned tables = cpus * CL_TABLES * 2;
  const size_t slots =
      std::clamp(std::bit_floor(kTableBytes / sizeof(cl_tally) / tables), kFewestSlots, kMostSlots);
  skeleton.rodata->table_slots = slots;
  bpf_map__set_max_entries(skeleton.maps.tallies, tables * slots);
  bpf_map__set_max_entries(skeleton.maps.cpus, cpus);
  bpf_map__set_max_entries(skeleton.maps.memos, kRememberedThreads);
  bpf_map__set_max_entries(skeleton.maps.marks, CL_PID_LIMIT / 8);
  bpf_map__set_max_entries(skeleton.maps.records,
                           std::max(kSmallestRing, std::bit_ceil(cpus * kRingBytesPerCpu)));
}

}  // namespace

Skeleton load_programs(const Probe::Options& options, unsigned cpus) {
  for (const Requirement& need : check_requirements()) {
    if (need.essential && !need.met) throw Error(need.detail + "; " + need.remedy);
  }
  // Each CPU takes a descriptor, and so does each file of each busy process.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  if (files.rlim_cur < kFewestDescriptors + cpus) throw too_few_descriptors();
  libbpf_set_print(options.verbose ? print_libbpf : nullptr);
  Skeleton skeleton(conclevel_bpf__open());
  if (!skeleton) throw load_failure(errno);

  size_maps(*skeleton, cpus);
  std::ranges::copy(call_classes(), skeleton->rodata->call_classes);
  skeleton->rodata->trace_all = options.all_processes;
  skeleton->rodata->follow_children = options.follow_children;
  skeleton->rodata->one_report = options.one_report;
  skeleton->rodata->in_pid_namespace = in_pid_namespace();
  if (const int status = conclevel_bpf__load(skeleton.get())) throw load_failure(-status);

  bpf_test_run_opts run{};
  run.sz = sizeof run;
  if (bpf_prog_test_run_opts(bpf_program__fd(skeleton->progs.learn_namespace), &run) != 0) {
    throw load_failure(errno);
  }
  return skeleton;
}

}  // namespace conclevel
