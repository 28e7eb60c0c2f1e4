#pragma once

#include <functional>
#include <memory>

#include "conclevel/model/snapshot.h"

namespace conclevel {

struct CaptureOptions {
  // What to trace: these processes, and those in this cgroup (a directory) or below it. With
  // neither, every process in our PID namespace.
  std::vector<Pid> pids;
  std::string cgroup;
  bool children = false;   // also their descendants, present and future
  bool from_exec = false;  // pids[0] is our own child, held before exec: count from its exec
  bool combined = true;    // false for `top`, where only the process in focus gets stacks
  bool exact = false;
  double overhead = 0.02;  // the budget, as a share of CPU time
  bool debuginfod = false;
  bool verbose = false;  // libbpf's and the verifier's messages go to standard error
  Costs costs;
  std::vector<std::string> notes;  // for TraceInfo::notes
};

// The process that a user's number means. A thread's id gives its process, and a note. Throws
// Error for no such process, a kernel thread, a zombie, a 32-bit program, or ourselves.
struct ResolvedPid {
  Pid pid = 0;
  std::string note;
};
ResolvedPid resolve_pid(Pid id);

// A running trace. Constructing one starts it, or throws an Error that names cause and remedy.
class Capture {
 public:
  explicit Capture(const CaptureOptions& options);
  ~Capture();

  const TraceInfo& info() const;

  // Called whenever the tracer wakes: at least every 100 ms, and at once after a signal or when
  // `wake_fd` is readable. Returning true ends the slice early.
  struct Interrupt {
    std::function<bool()> requested;
    int wake_fd = -1;
  };

  // Blocks for one slice, which ends at `until` (seconds since the trace began) at the latest, and
  // usually after about a quarter of a second. Slices follow each other without gaps.
  Snapshot next(double until, const Interrupt& interrupt);
  // The end of the last slice, in seconds since the trace began.
  double elapsed() const;
  // Every traced process has exited, and the last slice has said so. Never true for all processes
  // or for a cgroup.
  bool finished() const;
  // Takes stacks for this process alone (0: for none). Only when not combined.
  void focus(Pid pid);
  // Detaches the hot hooks until the next slice. Call it before stopping the tracer (Ctrl-Z).
  void rest();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace conclevel
