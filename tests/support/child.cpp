#include "tests/support/child.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "conclevel/base/clock.h"
#include "conclevel/base/error.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

Fd memory_file() {
  Fd fd(memfd_create("output", MFD_CLOEXEC));
  if (!fd || fcntl(fd.get(), F_SETFL, O_APPEND) != 0) throw errno_error("memfd_create");
  return fd;
}

std::string contents_of(const Fd& fd) {
  return read_file("/proc/self/fd/" + std::to_string(fd.get())).value_or("");
}

[[noreturn]] void become(const Argv& argv) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A test runner started in the background hands down ignored signals.
  for (int number : {SIGINT, SIGQUIT, SIGPIPE, SIGHUP, SIGTSTP}) std::signal(number, SIG_DFL);
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"}) {
    setenv(name, "/nonexistent", 1);
  }
  for (const char* name : {"SUDO_UID", "SUDO_GID", "SUDO_USER"}) unsetenv(name);
  std::vector<char*> words;
  for (const auto& word : argv) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
  perror(words[0]);
  _exit(127);
}

}  // namespace

bool eventually(const std::function<bool()>& condition, double seconds) {
  const double deadline = monotonic_now() + seconds;
  while (!condition()) {
    if (monotonic_now() > deadline) return false;
    usleep(20'000);  // rarely enough not to disturb what is being traced
  }
  return true;
}

Child::Child(const Argv& argv) : out_(memory_file()), err_(memory_file()) {
  Pipe input = make_pipe();
  pid_ = fork();
  if (pid_ < 0) throw errno_error("fork");
  if (pid_ == 0) {
    dup2(input.read.get(), STDIN_FILENO);
    dup2(out_.get(), STDOUT_FILENO);
    dup2(err_.get(), STDERR_FILENO);
    become(argv);
  }
  setpgid(pid_, pid_);
  in_ = std::move(input.write);
}

Child::~Child() {
  if (reaped_) return;
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::string Child::out() const {
  return contents_of(out_);
}

std::string Child::err() const {
  return contents_of(err_);
}

void Child::await(const std::string& text) const {
  const auto said = [&] { return contains(out(), text) || contains(err(), text); };
  eventually([&] { return said() || !running(); });
  if (!said()) throw Error("the child never said '" + text + "', but: " + out() + err());
}

void Child::send(const std::string& text) const {
  if (!write_all(in_.get(), text)) throw errno_error("cannot write to the child");
}

void Child::signal(int number) const {
  if (!reaped_) kill(pid_, number);
}

bool Child::running() const {
  siginfo_t info{};
  return !reaped_ && waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         info.si_pid == 0;
}

Outcome Child::wait(double seconds) {
  in_.reset();
  if (!eventually([&] { return !running(); }, seconds)) {
    throw Error("the child did not end; it said: " + out() + err());
  }
  kill(-pid_, SIGKILL);  // what it left behind; the zombie still reserves the id
  int status = 0;
  waitpid(pid_, &status, 0);
  reaped_ = true;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out(), err()};
}

Outcome run(const Argv& argv) {
  return Child(argv).wait();
}

}  // namespace conclevel::test
