#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conclevel/base/fd.h"
#include "conclevel/model/basics.h"

namespace conclevel {

struct SpawnOptions {
  bool as_root = false;  // under sudo, do not become the sudo user
  // One of our own helpers, as opposed to the user's command: it is out of the terminal's reach,
  // and does not outlive us.
  bool helper = false;
  int out = -1;  // replaces its standard output
  int err = -1;
};

// A child that is held before exec until release(), so that a trace can be set up first. If it is
// never released, it exits without running anything.
class Subprocess {
 public:
  Subprocess(const std::vector<std::string>& argv, SpawnOptions options);
  Subprocess(const Subprocess&) = delete;
  // Kills a helper; waits for the user's command.
  ~Subprocess();

  Pid pid() const { return pid_; }
  // Returns once it has called exec. Throws Error if that failed.
  void release();
  // Readable once it has ended; -1 on a kernel without pidfd.
  int ended_fd() const { return pidfd_.get(); }
  // Neither reaps it, so its id stays reserved for as long as this object exists.
  bool ended() const;
  int wait() const;  // its exit status, or 128 + N after signal N

 private:
  std::optional<int> status(int flags) const;

  std::string program_;
  bool helper_;
  Pid pid_ = 0;
  Fd gate_;
  Fd failure_;
  Fd pidfd_;
};

}  // namespace conclevel
