#pragma once

#include "conclevel/model/basics.h"

namespace conclevel {

// A closed pipe or a limit on file size makes write() fail instead of killing us. A program that we
// exec still gets the dispositions that we were given.
void survive_failed_writes();

// From now on Ctrl-C, SIGTERM and SIGHUP only set stop_requested(). Another one, over a second
// later, kills as usual. After SIGTERM or SIGHUP, here and under a SignalRelay, a write that has
// stalled for a second or two fails.
void catch_stop_signals();
bool stop_requested();

// For `run`: these signals are the command's to act on, and we end when it does. Those from the
// terminal reach it anyway; those sent to us alone are passed on.
class SignalRelay {
 public:
  explicit SignalRelay(Pid command);
  SignalRelay(const SignalRelay&) = delete;
  ~SignalRelay();
};

// From now on Ctrl-Z only sets suspend_requested(), so that hooks can be detached first.
void catch_suspend_signal();
void release_suspend_signal();
bool suspend_requested();
// Returns once the process is continued.
void suspend_self();

}  // namespace conclevel
