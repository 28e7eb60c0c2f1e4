#pragma once

#include <map>
#include <set>

#include "conclevel/abi.h"
#include "conclevel/model/snapshot.h"
#include "src/capture/host.h"

namespace conclevel {

// The processes outside the trace that a report should mention: those that take the CPUs, and the
// busy descendants of a traced one.
class Rivals {
 public:
  explicit Rivals(Host& host) : host_(host) {}

  void add_samples(Pid pid, Count samples) { samples_[pid] += samples; }
  // A CL_DESCENDANT_ROW.
  void add_descendant(const cl_thread& row);
  // Ends the slice, whose processes the snapshot already has.
  void name_in_snapshot(Snapshot& snapshot);

 private:
  // Totals over a process's threads.
  struct Work {
    std::uint64_t time_ns = 0;
    Count sleeps = 0;
    Count running_ns = 0;
  };
  std::map<Pid, Count> busy_descendants();

  Host& host_;
  std::map<Pid, Count> samples_;
  std::map<Pid, Work> listed_;  // descendants, in this slice
  std::map<Pid, Work> first_;   // and when they were first listed
  std::vector<Rival> named_;    // in the last slice
};

}  // namespace conclevel
