#pragma once

#include <memory>

#include "src/capture/call_returns.h"
#include "src/capture/cgroup_facts.h"
#include "src/capture/map_pace.h"
#include "src/capture/reading_budget.h"
#include "src/capture/sleepers.h"
#include "src/capture/task_looks.h"

namespace conclevel {

// Gathers what the probe says about one process into its part of each Snapshot.
class TracedProcess {
 public:
  struct Options {
    bool in_focus = false;       // it gets stacks, looks and every name
    bool named = false;          // the user chose it, so it is read whatever that costs
    bool awaits_exec = false;    // it is still a copy of the tracer
    bool shares_memory = false;  // other processes in its report may use the same locks
  };
  // What a slice had that did not go into it.
  struct Leftovers {
    Count undecoded = 0;        // samples whose code could not be read
    Count unread = 0;           // samples that were not worth it, being of a new process
    Count brief_processes = 0;  // that were counted with this one
  };
  TracedProcess(Pid pid, Options options, Host& host, ReadingBudget& budget);

  bool in_focus() const { return options_.in_focus; }
  void set_focus(bool in_focus);
  // Whether a row is of an earlier or later process with this id.
  bool is_other(const cl_thread& row) const { return born_ != 0 && born_ != row.process_born_ns; }
  // Seen to exit; or never seen alive, as a brief process is not.
  bool gone() const { return gone_ || born_ == 0; }

  void add_thread(const cl_thread& row, const SliceTimes& times);
  void add_tally(const cl_tally& tally);
  void add_position(const cl_position& at, std::span<const std::uint8_t> stack,
                    const SliceTimes& times);
  void note_exec(const cl_thread& row);
  // Opens its files now, in case it exits before they are needed.
  void open_files();
  // Straight after a listing.
  void copy_sleepers_stacks();

  // Whether it has a runtime whose tasks can be read. Finding out opens its files, so that is done
  // once, and only while the budget has plenty.
  bool is_readable();
  bool wants_looks() { return in_focus() && inspector_ && !inspector_->readers().empty(); }
  // True if the look needs check_look(), with a new listing.
  bool look(std::span<const cl_thread> rows) {
    looks_.take(rows, *inspector_, slice_, stacks_);
    return looks_.needs_check();
  }
  void check_look(std::span<const cl_thread> rows) { looks_.check(rows, slice_); }

  // Ends the slice. The process has exited if no listing since the last call found it alive.
  ProcessSlice take(double seconds, Leftovers& leftovers);

 private:
  bool is_new() const;
  // Null if the process is not worth opening yet.
  Inspector* inspector();
  void charge_if_new(std::optional<ReadingBudget::Charge>& charge);
  void add_sample(const cl_position& at, std::span<const std::uint8_t> stack, double time);
  bool needs_names() const;
  void keep_map_current(double seconds);
  void name_objects();
  void add_names(double seconds);
  void close_if_unused();

  Pid pid_;
  Options options_;
  Host& host_;
  ReadingBudget& budget_;
  Count born_ = 0;
  std::string name_;
  bool is_32bit_ = false;
  bool threaded_ = false;         // it has had more than one thread
  bool listed_ = false;           // alive, in this slice
  bool gone_ = false;             // its last thread has exited
  std::uint64_t began_ns_ = 0;    // its birth or last exec
  std::uint64_t focused_ns_ = 0;  // when it came into focus, if later
  std::uint64_t latest_ns_ = 0;   // the last that was heard of it

  ThreadDeltas threads_;
  ProcessSlice slice_;
  ProcessSlice before_exec_;  // the samples, stacks and names of its earlier programs in this slice
  StackTable stacks_;
  Leftovers leftovers_;
  CgroupFacts cgroup_;

  // These belong to the program, and start afresh at an exec.
  std::unique_ptr<Inspector> inspector_;
  std::optional<bool> readable_;
  CallReturns returns_;
  TaskLooks looks_;
  Sleepers sleepers_;
  MapPace map_pace_;
  Count code_pages_ = 0;
  int recent_samples_ = 0;
  int slices_unused_ = 0;
};

}  // namespace conclevel
