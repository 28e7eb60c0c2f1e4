#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

namespace {

// Tokio is linked in, and its names carry a hash. But it reads this variable, whose name stays in
// the program however that is stripped.
bool uses_tokio(Target& target) {
  constexpr size_t kLongestData = 16 << 20;
  for (const LoadedFile& file : target.files()) {
    if (!file.program || !is_rust_file(target, file)) continue;
    const std::string data = target.section_bytes(file, ".rodata", kLongestData);
    return data.find("TOKIO_WORKER_THREADS") != std::string::npos ||
           data.find("Tokio 1.x context") != std::string::npos;
  }
  return false;
}

}  // namespace

Runtime tokio_runtime() {
  return {
      .name = "tokio",
      .detect = uses_tokio,
      .waits = {{.role = Role::work,
                 .functions = {"*tokio::runtime::*park*",
                               "*tokio::runtime::blocking::pool::Inner::run"},
                 .between_workers = true}},
      .scheduler =
          Scheduler{
              // Workers themselves run as tasks of the blocking pool, so a poll is not enough.
              .task_functions = {"*tokio::runtime::scheduler::*run_task*",
                                 "*tokio::runtime::task::LocalNotified*::run"},
              .except_functions = {"*tokio::runtime::*block_in_place*"},
              .title = "a tokio worker",
              .advice =
                  "No other task of this worker runs during the call. Await an asynchronous "
                  "form of it (tokio::time::sleep, tokio::fs), or move it to spawn_blocking."},
      .pool =
          WorkerPool{
              .job_functions = {"*tokio::runtime::blocking::pool::Task::run"},
              .idle_functions = {"*tokio::runtime::blocking::pool::*"},
              .title = "tokio's blocking pool",
              .advice = "spawn_blocking and tokio::fs share this pool. Raise max_blocking_threads, "
                        "at the price of a stack for each thread, or use asynchronous calls.",
              .except_functions = {"*tokio::runtime::scheduler::*::run",
                                   "*tokio::runtime::scheduler::*::park*"},
              .finish_functions = {"*tokio::runtime::task::harness::Harness*::complete"}},
      .blind_spot =
          "Waits between tokio's tasks, as for a tokio::sync::Mutex, a semaphore or a channel, "
          "are out of sight: the workers only look idle. tokio-console shows them."};
}

}  // namespace conclevel::runtime
