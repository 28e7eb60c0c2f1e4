#include "conclevel/system/subprocess.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "conclevel/base/error.h"
#include "conclevel/system/sudo.h"

namespace conclevel {
namespace {

// What a child that could not start tells its parent.
struct StartFailure {
  enum Step { identity, exec } step;
  int error;
};

[[noreturn]] void fail_to_start(const Fd& report, StartFailure::Step step) {
  const StartFailure failure{step, errno};
  write_all(report.get(), {reinterpret_cast<const char*>(&failure), sizeof failure});
  _exit(127);
}

[[noreturn]] void hold_then_exec(const std::vector<std::string>& argv, const SpawnOptions& options,
                                 const SudoUser* user, const Fd& gate, const Fd& report) {
  std::vector<char*> words;
  words.reserve(argv.size() + 1);
  for (const auto& word : argv) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  if (options.out >= 0) dup2(options.out, STDOUT_FILENO);
  if (options.err >= 0) dup2(options.err, STDERR_FILENO);
  if (user != nullptr && !become(*user)) fail_to_start(report, StartFailure::identity);
  if (options.helper) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // after become(), which would clear it
  }
  if (read_all(gate.get(), 1).value_or("").empty()) _exit(127);
  execvp(words[0], words.data());
  fail_to_start(report, StartFailure::exec);
}

std::string exec_remedy(int error, const std::string& program) {
  if (error == EACCES) return "check that it is a program, and that this user may execute it";
  if (error != ENOENT) return "check that it runs without conclevel";
  if (program.find('/') != std::string::npos) return "check the path, and a script's #! line";
  return sudo_user() ? "sudo resets PATH, so give the full path" : "check the name, or give a path";
}

}  // namespace

Subprocess::Subprocess(const std::vector<std::string>& argv, SpawnOptions options)
    : program_(argv.at(0)), helper_(options.helper) {
  const auto& user = sudo_user();
  Pipe gate = make_pipe();
  Pipe failure = make_pipe();
  // With SIGCHLD ignored, the kernel would throw the exit status away.
  const auto inherited = std::signal(SIGCHLD, SIG_DFL);
  pid_ = fork();
  if (pid_ < 0) {
    throw Error(fmt::format("cannot start {}: {}; check the limits on processes and memory",
                            program_, std::strerror(errno)));
  }
  if (pid_ == 0) {
    std::signal(SIGCHLD, inherited);
    gate.write.reset();
    hold_then_exec(argv, options, user && !options.as_root ? &*user : nullptr, gate.read,
                   failure.write);
  }
  gate_ = std::move(gate.write);
  failure_ = std::move(failure.read);
  pidfd_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
}

Subprocess::~Subprocess() {
  if (helper_ || gate_) kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
}

void Subprocess::release() {
  write_all(gate_.get(), "!");  // fails only if the child has ended, and wait() then says how
  gate_.reset();
  StartFailure failure{};
  const std::string bytes = read_all(failure_.get(), sizeof failure).value_or("");
  if (bytes.size() != sizeof failure) return;
  std::memcpy(&failure, bytes.data(), sizeof failure);
  const char* reason = std::strerror(failure.error);
  if (failure.step == StartFailure::identity) {
    throw Error(fmt::format("cannot run {} as the user who ran sudo: {}; unset SUDO_UID", program_,
                            reason));
  }
  throw Error(
      fmt::format("cannot run {}: {}; {}", program_, reason, exec_remedy(failure.error, program_)));
}

std::optional<int> Subprocess::status(int flags) const {
  siginfo_t info{};
  while (waitid(P_PID, pid_, &info, WEXITED | WNOWAIT | flags) != 0) {
    if (errno != EINTR) throw errno_error("cannot wait for " + program_);
  }
  if (info.si_pid == 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

bool Subprocess::ended() const {
  return status(WNOHANG).has_value();
}

int Subprocess::wait() const {
  return status(0).value_or(1);
}

}  // namespace conclevel
