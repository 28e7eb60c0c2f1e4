#include "conclevel/target/procfs.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "src/target/files.h"
#include "src/target/text/status.h"

namespace conclevel {
namespace {

std::optional<target::StatFields> stat_of(Pid id) {
  return target::parse_stat(read_file(fmt::format("/proc/{}/stat", id)).value_or(""));
}

bool runs_32_bit_program(Pid pid) {
  // A main thread that has exited has no `exe`.
  for (const Pid thread : target::numbered_entries(AT_FDCWD, fmt::format("/proc/{}/task", pid))) {
    const Fd file = target::open_regular(AT_FDCWD, fmt::format("/proc/{}/exe", thread));
    unsigned char width = 0;
    if (file && target::read_at(file.get(), EI_CLASS, &width, 1) == 1) return width == ELFCLASS32;
  }
  return false;
}

}  // namespace

std::optional<ProcessStatus> process_status(Pid id, bool with_width) {
  const auto ids = target::parse_status(read_file(fmt::format("/proc/{}/status", id)).value_or(""));
  if (!ids) return std::nullopt;
  auto stat = stat_of(ids->process);
  if (!stat) return std::nullopt;
  return ProcessStatus{.pid = ids->process,
                       .parent = stat->parent,
                       .innermost_pid = ids->innermost_pid,
                       .name = std::move(stat->name),
                       .kernel_thread = stat->kernel_thread,
                       .zombie = stat->exited && stat->threads <= 1,
                       .narrow = with_width && runs_32_bit_program(ids->process)};
}

MachineTime machine_time() {
  constexpr size_t kFirstLine = 256;
  const auto ticks = target::parse_machine_ticks(read_file("/proc/stat", kFirstLine).value_or(""));
  if (!ticks) return {};
  const auto per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  return {ticks->busy / per_second, ticks->stolen / per_second};
}

std::vector<Pid> descendants_of(Pid pid) {
  // /proc/PID/task/TID/children is optional in the kernel, and skips entries while others exit.
  std::map<Pid, std::vector<Pid>> children;
  for (const Pid other : target::numbered_entries(AT_FDCWD, "/proc")) {
    const auto stat = other == pid ? std::nullopt : stat_of(other);
    if (stat) children[stat->parent].push_back(other);
  }
  std::vector<Pid> found = children[pid];
  for (size_t i = 0; i < found.size(); ++i) {
    const std::vector<Pid>& more = children[found[i]];
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

}  // namespace conclevel
