#include "src/tui/signals.h"

#include <unistd.h>

#include <array>
#include <atomic>

namespace conclevel::tui {
namespace {

std::atomic<int> requests;
termios shell_modes;
std::array<char, 256> rescue_bytes;
size_t rescue_length;

void note_request(int number) {
  if (number == SIGTSTP) {
    requests |= Signals::suspend;
  } else if (number == SIGWINCH || number == SIGCONT) {
    requests |= Signals::repaint;
  } else {
    requests |= Signals::quit;
  }
}

void rescue_and_die(int number) {
  [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, rescue_bytes.data(), rescue_length);
  tcsetattr(STDIN_FILENO, TCSANOW, &shell_modes);
  raise(number);  // SA_RESETHAND has put the default back
}

bool disposition_is(int number, void (*handler)(int)) {
  struct sigaction now {};
  sigaction(number, nullptr, &now);
  return now.sa_handler == handler;
}

}  // namespace

Signals::Signals() {
  requests = 0;
  tcgetattr(STDIN_FILENO, &shell_modes);
  // poll() returns early even with SA_RESTART, which keeps other calls whole.
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH, SIGCONT}) {
    // A shell without job control ignores SIGTSTP, because nobody could continue us.
    if (number != SIGTSTP || !disposition_is(number, SIG_IGN))
      handle(number, note_request, SA_RESTART);
  }
}

Signals::~Signals() {
  for (const auto& [number, action] : before_) sigaction(number, &action, nullptr);
}

void Signals::handle(int number, void (*handler)(int), int flags) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(number, &action, &before_[number]);
}

bool Signals::pending() const {
  return requests != 0;
}

bool Signals::take(Request request) {
  return (requests.fetch_and(~request) & request) != 0;
}

void Signals::stop() {
  struct sigaction stopping {};
  struct sigaction ours {};
  stopping.sa_handler = SIG_DFL;
  sigaction(SIGTSTP, &stopping, &ours);
  raise(SIGTSTP);
  sigaction(SIGTSTP, &ours, nullptr);
}

void Signals::rescue_with(const std::string& bytes) {
  rescue_length = bytes.copy(rescue_bytes.data(), rescue_bytes.size());
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGPIPE, SIGALRM, SIGUSR1,
                           SIGUSR2, SIGXCPU, SIGXFSZ}) {
    if (disposition_is(number, SIG_DFL))
      handle(number, rescue_and_die, static_cast<int>(SA_RESETHAND));
  }
}

}  // namespace conclevel::tui
