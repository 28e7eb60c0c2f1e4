#pragma once

#include <set>

#include "conclevel/capture/capture.h"
#include "conclevel/probe/probe.h"
#include "src/capture/traced_process.h"

namespace conclevel {

// Which processes are traced, and the sorting of the probe's output among them.
class Roster {
 public:
  Roster(Probe& probe, const CaptureOptions& options);

  // Marks the processes that the options name. The hooks then follow their children.
  void enrol();
  // Catches up with the processes that were moved into or out of the cgroup.
  void follow_cgroup();
  void focus(Pid pid);
  bool empty() const { return processes_.empty(); }
  // Whether every process that we know of has been seen to exit in this slice.
  bool all_gone() const;

  // Takes in what is waiting in the ring buffer.
  void drain(std::uint64_t slice_start_ns, const SliceTimes& times);
  void list(const SliceTimes& times);
  void harvest();
  bool wants_looks();
  // Looks at the tasks of each process that has a runtime which can be read.
  void look();
  // Ends the slice, and forgets the processes that have exited.
  void take(Snapshot& snapshot);

 private:
  TracedProcess& process(Pid pid);
  void mark_members(const std::vector<Pid>& members);
  void add_thread(const cl_thread& row, const SliceTimes& times);
  std::uint8_t mark_for(Pid pid) const;
  bool descends_from_traced(Pid parent) const;
  void name_rivals(Snapshot& snapshot);

  Probe& probe_;
  CaptureOptions options_;
  Pid self_;
  Pid focus_ = 0;
  std::set<Pid> members_;  // of the cgroup
  std::map<Pid, TracedProcess> processes_;
  std::vector<ProcessSlice> replaced_;  // by a new process with the same id
  std::vector<Rival> rivals_;           // of the last slice
  std::map<Pid, Count> others_samples_;
  Losses lost_;
};

}  // namespace conclevel
