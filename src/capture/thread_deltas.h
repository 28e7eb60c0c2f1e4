#pragma once

#include <map>

#include "conclevel/abi.h"
#include "conclevel/model/snapshot.h"
#include "src/capture/slice_times.h"

namespace conclevel {

std::string name_in(const cl_thread& row);

// Turns the running totals of one process's threads into what each did in a slice.
class ThreadDeltas {
 public:
  struct Entry {
    cl_thread last{};
    std::uint64_t asleep_by_ns = 0;  // when its present sleep was first known of
    // What has been credited to it, and the kernel has yet to count.
    std::uint64_t queue_advance_ns = 0;
    std::uint64_t running_advance_ns = 0;
    bool seen = false;  // in this slice
    int missed = 0;
  };

  // A row of a listing, or a thread's exit.
  void enter(const cl_thread& row, const SliceTimes& times);
  void add_brief(const cl_task_totals& totals);
  void add_sleeps(Pid tid, const cl_sleep_totals& totals);
  const std::map<Pid, ThreadSlice>& so_far() const { return slice_; }

  // Ends the slice.
  std::vector<ThreadSlice> take();

  // The last row of a living thread; null if there is none.
  const cl_thread* row_of(Pid tid) const;
  // From the process's own numbering to ours; 0 if it has no such thread.
  Pid from_inner(Pid inner_tid) const;

 private:
  struct Slept {
    Count ns = 0;
    Count queued_ns = 0;
  };
  void take_sleep_out_of_queue_time();

  std::map<Pid, Entry> living_;
  std::map<Pid, ThreadSlice> slice_;
  std::map<Pid, Slept> slept_;
};

}  // namespace conclevel
