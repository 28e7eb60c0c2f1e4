#pragma once

#include <set>

#include "conclevel/capture/capture.h"
#include "conclevel/probe/probe.h"
#include "src/capture/attention.h"
#include "src/capture/rivals.h"
#include "src/capture/traced_process.h"

namespace conclevel {

// Which processes are traced, and the sorting of the probe's output among them.
class TracedProcesses {
 public:
  // `budget` is the whole trace's, as a share of CPU time.
  TracedProcesses(Probe& probe, Host& host, const CaptureOptions& options, double budget);

  // Reading a large program takes long, so it is done before any hot hook is attached.
  void open_targets();
  // Marks the processes that the options name. The hooks then follow their children.
  void mark_targets();
  // Catches up with the processes that were moved into or out of the cgroup.
  void follow_cgroup();
  void focus(Pid pid);
  bool empty() const { return processes_.empty(); }
  // Whether every process that we know of has been seen to exit in this slice.
  bool all_gone() const;

  // Takes in what is waiting in the ring buffer.
  void drain(const SliceTimes& times);
  void list(const SliceTimes& times);
  void harvest();
  bool wants_looks();
  // Looks at the tasks of each process that has a runtime which can be read.
  void look();
  // Ends the slice, whose times the snapshot has, and forgets the processes that have exited.
  void take(Snapshot& snapshot);
  // In the last slice, of the processes that get stacks.
  Count samples_in_focus() const { return samples_in_focus_; }

 private:
  // What the processes of a slice leave for after they have all been taken.
  struct Brief {
    std::vector<ProcessSlice> unborn;  // processes that no listing or exit told of
    std::map<Pid, Count> guardians;    // and how many of those each process had
    Count unread = 0;
  };
  TracedProcess& process(Pid pid);
  bool is_named(Pid pid) const;
  bool is_in_focus(Pid pid) const;
  void mark(Pid pid);
  void update_focus(Pid pid);
  void mark_members(const std::vector<Pid>& members);
  void add_thread(const cl_thread& row, const SliceTimes& times);
  void note_exec(const cl_thread& row);
  std::map<Pid, std::vector<cl_thread>> list_for_looks();
  void settle_brief(const Brief& brief, Snapshot& snapshot) const;
  void share_attention(const Snapshot& snapshot);

  Probe& probe_;
  Host& host_;
  CaptureOptions options_;
  Pid self_;
  ReadingBudget budget_;
  Pid focus_ = 0;
  Attention attention_;
  std::set<Pid> attended_;
  std::set<Pid> members_;  // of the cgroup
  std::map<Pid, TracedProcess> processes_;
  std::vector<ProcessSlice> replaced_;  // by a new process with the same id
  Rivals rivals_;
  Losses lost_;
  Count samples_in_focus_ = 0;
};

}  // namespace conclevel
