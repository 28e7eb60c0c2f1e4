#pragma once

#include <map>

#include "conclevel/abi.h"
#include "conclevel/model/snapshot.h"

namespace conclevel {

// The times that bound what a listing or an exit can say about a slice.
struct SliceTimes {
  std::uint64_t trace_start_ns = 0;
  std::uint64_t switches_opened_ns = 0;  // 0 if that window did not open
  std::uint64_t end_ns = 0;
};

std::string name_in(const cl_thread& row);

// Turns the running totals of one process's threads into what each did in a slice.
class Ledger {
 public:
  struct Entry {
    cl_thread last{};
    std::uint64_t asleep_by_ns = 0;  // when its present sleep was first known of
    std::uint64_t queue_advance_ns = 0;
    bool seen = false;  // in this slice
    int missed = 0;
  };

  // A row of a listing, or a thread's exit.
  void enter(const cl_thread& row, const SliceTimes& times);
  void add_brief(const cl_task_totals& totals);

  // Ends the slice.
  std::vector<ThreadSlice> take();

  // The last row of a living thread; null if there is none.
  const cl_thread* row_of(Pid tid) const;
  // From the process's own numbering to ours; 0 if it has no such thread.
  Pid from_inner(Pid inner_tid) const;

 private:
  std::map<Pid, Entry> living_;
  std::map<Pid, ThreadSlice> slice_;
};

}  // namespace conclevel
