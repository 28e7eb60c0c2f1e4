#include "workloads/harness/stop.h"

#include <sys/time.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

namespace conclevel::workloads {
namespace {

std::atomic<bool> was_interrupted{false};

void on_signal(int number) {
  if (number != SIGALRM) was_interrupted = true;
  stop_flag.raised = true;
}

// Zero cancels it.
void set_timer(long microseconds) {
  itimerval timer{.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

void stop_on_signals() {
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigset_t handled;
  sigemptyset(&handled);
  for (int number : {SIGINT, SIGTERM, SIGALRM}) {
    sigaction(number, &action, nullptr);
    sigaddset(&handled, number);
  }
  // The mask is inherited from whoever started us.
  pthread_sigmask(SIG_UNBLOCK, &handled, nullptr);
}

bool interrupted() {
  return was_interrupted;
}

void reset_stop() {
  set_timer(0);
  stop_flag.raised = false;
  if (interrupted()) stop_flag.raised = true;
}

void stop_after(double seconds) {
  set_timer(static_cast<long>(std::ceil(seconds * 1e6)));
}

void stop_now() {
  stop_flag.raised = true;
}

void sleep_until_stopped() {
  // The signal cuts the sleep short. The limit covers one that comes just before the sleep.
  while (!stopping()) sleep(1);
}

}  // namespace conclevel::workloads
