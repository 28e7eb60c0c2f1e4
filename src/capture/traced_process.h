#pragma once

#include <memory>
#include <random>

#include "conclevel/target/procfs.h"
#include "src/capture/call_returns.h"
#include "src/capture/inspector.h"
#include "src/capture/ledger.h"
#include "src/capture/task_looks.h"

namespace conclevel {

// Gathers what the probe says about one process into its part of each Snapshot.
class TracedProcess {
 public:
  struct Options {
    bool in_focus = false;       // it gets stacks, and every name
    bool shares_memory = false;  // other processes in its report may use the same locks
    Image::Options image;
  };
  TracedProcess(Pid pid, Options options);

  void set_focus(bool in_focus) { options_.in_focus = in_focus; }
  // Whether a row is of an earlier or later process with this id.
  bool is_other(const cl_thread& row) const { return born_ != 0 && born_ != row.process_born_ns; }

  bool gone() const { return gone_; }

  void add_thread(const cl_thread& row, const SliceTimes& times);
  void add_tally(const cl_tally& tally);
  // `time` is since the slice began.
  void add_position(const cl_position& at, std::span<const std::uint8_t> stack, double time);
  void note_exec();
  // Whether it has a runtime whose tasks can be read, and is worth that.
  bool wants_looks() { return options_.in_focus && !narrow_ && !inspector().readers().empty(); }
  void look(std::span<const cl_thread> rows) { looks_.take(rows, inspector(), slice_, stacks_); }
  // Opens its files now, in case it exits before they are needed.
  void open_files() { inspector(); }

  // Ends the slice. The process has exited if no listing since the last call found it alive.
  ProcessSlice take(Losses& lost);

 private:
  Inspector& inspector();
  void add_sample(const cl_position& at, std::span<const std::uint8_t> stack, double time);
  void inspect_sleepers();
  Pid owner_awaited_by(const ThreadSlice& thread);
  const std::shared_ptr<const Stack>& stack_of_sleeper(Pid tid);
  void add_sleepers_stacks();
  void add_names();
  void add_quota();

  Pid pid_;
  Options options_;
  Count born_ = 0;
  std::string name_;
  bool narrow_ = false;
  bool listed_ = false;  // alive, in this slice
  bool gone_ = false;    // its last thread has exited
  Ledger ledger_;
  ProcessSlice slice_;
  StackTable stacks_;
  CallReturns returns_;
  Count undecoded_ = 0;

  std::unique_ptr<Inspector> inspector_;
  int recent_samples_ = 0;
  int slices_unused_ = 0;
  TaskLooks looks_;
  // By thread: its count of sleeps when the stack was read, and the stack.
  struct SleeperStack {
    Count sleeps = 0;
    std::shared_ptr<const Stack> stack;
    bool retry = false;
  };
  std::map<Pid, SleeperStack> sleeper_stacks_;
  std::minstd_rand random_;

  std::optional<CpuQuota> quota_;
  double throttled_ = 0;
  int slices_to_quota_check_ = 0;
};

}  // namespace conclevel
