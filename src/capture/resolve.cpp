#include <fmt/format.h>
#include <unistd.h>

#include "conclevel/base/error.h"
#include "conclevel/capture/capture.h"
#include "conclevel/target/procfs.h"

namespace conclevel {

ResolvedPid resolve_pid(Pid id) {
  const auto status = process_status(id, true);
  const auto refuse = [&](const char* why) { return Error(fmt::format("process {} {}", id, why)); };
  if (!status) {
    throw Error(
        fmt::format("no such process: {}; find its id with pgrep, in this PID namespace", id));
  }
  if (status->kernel_thread) throw refuse("is a kernel thread; choose a user process");
  if (status->zombie) throw refuse("is a zombie: it has already exited; choose a running process");
  if (status->narrow)
    throw refuse("is a 32-bit program, which is not supported; trace a 64-bit build");
  if (status->pid == getpid()) throw refuse("is conclevel itself; choose another process");
  if (status->pid == id) return {id, ""};
  return {status->pid, fmt::format("{} is a thread of process {}; the whole process is traced.", id,
                                   status->pid)};
}

}  // namespace conclevel
