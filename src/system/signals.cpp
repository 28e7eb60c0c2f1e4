#include "conclevel/system/signals.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "conclevel/base/clock.h"
#include "conclevel/base/fd.h"

namespace conclevel {
namespace {

// timeout(1) and sudo deliver one request twice, which must not count as impatience.
constexpr double kRepeatGrace = 1;

std::atomic<double> first_stop_at{0};
std::atomic<bool> suspend_pending{false};
std::atomic<Pid> relay_target{0};
static_assert(std::atomic<double>::is_always_lock_free);

using SignalHandler = void (*)(int, siginfo_t*, void*);

void install_handler(int number, SignalHandler handler) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART;  // poll and its kin return early all the same
  sigaction(number, &action, nullptr);
}

// What nohup or a parent has chosen to ignore stays ignored.
void install_unless_ignored(int number, SignalHandler handler) {
  struct sigaction current {};
  sigaction(number, nullptr, &current);
  if (current.sa_handler != SIG_IGN) install_handler(number, handler);
}

// Whoever sends SIGTERM or SIGHUP wants us gone, even if a pipe's reader has stopped reading.
// Ctrl-C is different: it ends the trace, and the report may then wait in a pager for as long as it
// likes.
void stop_waiting_for_readers(int number) {
  if (number != SIGTERM && number != SIGHUP) return;
  abandon_stalled_writes();
  struct sigaction tick {};  // without SA_RESTART, so that it interrupts a write
  tick.sa_handler = [](int) { alarm(1); };
  sigaction(SIGALRM, &tick, nullptr);
  alarm(1);
}

void on_stop(int number, siginfo_t*, void*) {
  const double now = monotonic_now();
  if (first_stop_at == 0) {
    first_stop_at = now;
    stop_waiting_for_readers(number);
  } else if (now - first_stop_at > kRepeatGrace) {
    std::signal(number, SIG_DFL);
    raise(number);
  }
}

void on_relayed(int number, siginfo_t* info, void*) {
  const int saved = errno;
  const Pid command = relay_target;
  const bool from_terminal = info->si_code == SI_KERNEL && number != SIGHUP;
  if (command != 0 && !from_terminal && info->si_pid != command) kill(command, number);
  stop_waiting_for_readers(number);
  errno = saved;
}

void on_suspend(int, siginfo_t*, void*) {
  suspend_pending = true;
}

}  // namespace

void survive_failed_writes() {
  // Unlike SIG_IGN, a handler does not outlive exec.
  for (int number : {SIGPIPE, SIGXFSZ})
    install_unless_ignored(number, [](int, siginfo_t*, void*) {});
}

void catch_stop_signals() {
  // A script's background jobs start with SIGINT ignored, and scripts still expect it to work.
  install_handler(SIGINT, on_stop);
  install_handler(SIGTERM, on_stop);
  install_unless_ignored(SIGHUP, on_stop);
}

bool stop_requested() {
  return first_stop_at != 0;
}

SignalRelay::SignalRelay(Pid command) {
  relay_target = command;
  for (int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) install_handler(number, on_relayed);
}

SignalRelay::~SignalRelay() {
  relay_target = 0;
  for (int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) std::signal(number, SIG_DFL);
}

void catch_suspend_signal() {
  install_unless_ignored(SIGTSTP, on_suspend);
}

void release_suspend_signal() {
  if (std::signal(SIGTSTP, SIG_DFL) == SIG_IGN) std::signal(SIGTSTP, SIG_IGN);
}

bool suspend_requested() {
  return suspend_pending;
}

void suspend_self() {
  suspend_pending = false;
  release_suspend_signal();
  raise(SIGTSTP);
  catch_suspend_signal();
}

}  // namespace conclevel
