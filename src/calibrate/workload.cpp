#include "src/calibrate/workload.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "conclevel/base/clock.h"
#include "conclevel/base/error.h"
#include "conclevel/capture/capture.h"
#include "conclevel/system/signals.h"
#include "conclevel/system/subprocess.h"

namespace conclevel::calibration {
namespace {

constexpr const char* kWorkloadName = "conclevel-workload";
constexpr std::string_view kReadyLine = "ready\n";
// For a workload to start or to stop. A spin convoy on many CPUs takes seconds to drain.
constexpr double kWorkloadTimeout = 60;

// What a child writes to one stream.
class ChildOutput {
 public:
  int child_end() const { return pipe_.write.get(); }
  void close_child_end() { pipe_.write.reset(); }
  int fd() const { return pipe_.read.get(); }
  const std::string& text() const { return text_; }

  // Takes what comes within that time. False once the child has closed the stream.
  bool listen(int milliseconds) {
    pollfd waiting{fd(), POLLIN, 0};
    if (poll(&waiting, 1, milliseconds) <= 0) return true;
    std::array<char, 4096> chunk;
    const ssize_t got = read(fd(), chunk.data(), chunk.size());
    if (got > 0) text_.append(chunk.data(), got);
    return got > 0;
  }

 private:
  Pipe pipe_ = make_pipe();
  std::string text_;
};

class RunningWorkload {
 public:
  explicit RunningWorkload(const std::vector<std::string>& argv)
      : child_(argv, {.helper = true, .out = out_.child_end(), .err = err_.child_end()}) {
    out_.close_child_end();
    err_.close_child_end();
  }

  Subprocess& child() { return child_; }
  int ready_fd() const { return err_.fd(); }
  bool ready() {
    err_.listen(0);
    return err_.text().find(kReadyLine) != std::string::npos;
  }

  // Waits for its end, and returns its standard output. Throws Error if it failed.
  std::string output() {
    const double deadline = monotonic_now() + kWorkloadTimeout;
    while (out_.listen(100)) {
      if (stop_requested()) throw Error("interrupted");
      if (monotonic_now() > deadline) throw Error("it did not stop; run it alone to see why");
    }
    const int status = child_.wait();
    if (status == 0) return out_.text();
    err_.listen(0);
    std::string said =
        err_.text().substr(err_.text().starts_with(kReadyLine) ? kReadyLine.size() : 0);
    said = said.substr(0, said.find('\n'));
    throw Error(said.empty() ? fmt::format("{} ended with status {}; run it alone to see why",
                                           kWorkloadName, status)
                             : said);
  }

 private:
  ChildOutput out_;
  ChildOutput err_;
  Subprocess child_;
};

}  // namespace

std::string find_workload_program() {
  std::error_code ignored;
  const std::string beside = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  const char* path = std::getenv("PATH");
  std::vector<std::string> folders{beside};
  std::istringstream list(path != nullptr ? path : "");
  for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
  for (const std::string& folder : folders) {
    std::string program = folder + "/" + kWorkloadName;
    // As root, never a program that happens to lie in the current folder.
    if (folder.starts_with('/') && access(program.c_str(), X_OK) == 0) return program;
  }
  throw Error(fmt::format("{} is neither in {} nor on PATH; install it beside conclevel",
                          kWorkloadName, beside));
}

std::string list_workloads(const std::string& program) {
  RunningWorkload workload({program, "list", "--json"});
  workload.child().release();
  return workload.output();
}

Trial run_trial(const std::string& program, const Case& subject, const Options& options) {
  RunningWorkload workload({program, subject.workload, "--threads", std::to_string(subject.threads),
                            "--seconds", std::to_string(options.seconds + kWorkloadTimeout),
                            "--json", "--ready"});
  // The trace is set up first, or loading it would take a CPU from the measurement.
  CaptureOptions tracing;
  tracing.pids = {workload.child().pid()};
  tracing.from_exec = true;
  tracing.verbose = options.verbose;
  Capture capture(tracing);
  workload.child().release();

  const auto tracing_until = [&](double end) {
    return capture.elapsed() < end && !capture.finished() && !stop_requested();
  };
  const auto ready = [&] { return workload.ready() || stop_requested(); };
  do {
    capture.next(kWorkloadTimeout, {ready, workload.ready_fd()});
  } while (!workload.ready() && tracing_until(kWorkloadTimeout));

  Trial trial{capture.info()};
  const double end = capture.elapsed() + options.seconds;
  while (tracing_until(end)) trial.snapshots.push_back(capture.next(end, {stop_requested}));
  kill(workload.child().pid(), SIGTERM);
  capture.rest();
  try {
    trial.measurement = parse_measurement(workload.output());
  } catch (const Error& error) {
    trial.error = error.what();
  }
  return trial;
}

}  // namespace conclevel::calibration
