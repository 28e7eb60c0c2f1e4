#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "conclevel/abi.h"
#include "conclevel/model/basics.h"

namespace conclevel {

// One CPU's running totals.
struct CpuActivity {
  std::array<Count, CL_TIMED_GROUPS> hits{};
  std::array<Count, CL_TIMED_GROUPS> tallied{};
  std::array<std::uint64_t, CL_TIMED_GROUPS> run_ns{};  // inside the hooks, from timing some runs
  Count samples = 0;
  std::uint64_t last_sample_ns = 0;
};

// What observing adds to the thread that it meets, in seconds.
struct HookCost {
  double filtered = 0;  // a system call that the call hook has no use for
  double tallied = 0;   // one that it counts
  double sample = 0;    // a timer sample
};

// The BPF programs, as capture drives them. Times are CLOCK_MONOTONIC in the initial time
// namespace, as the programs read it.
class Probe {
 public:
  struct Options {
    bool all_processes = false;
    bool follow_children = false;
    bool one_report = true;  // on all the traced processes together
    bool verbose = false;
  };
  virtual ~Probe() = default;

  virtual std::uint64_t now_ns() const = 0;
  // Sets a process's cl_mark bits.
  virtual void mark(Pid pid, std::uint8_t bits) = 0;
  // Tries the hooks on this process, before the trace: their cost varies several times over with
  // CPU, mitigations and hypervisor. It leaves the call hook attached.
  virtual HookCost measure_cost() = 0;

  // False if this kernel lacks the group's tracepoints. Hooks count only between open() and
  // close().
  virtual bool attach(cl_group group) = 0;
  virtual void detach(cl_group group) = 0;
  virtual void open(cl_group group, std::uint64_t now) = 0;
  virtual void close(cl_group group) = 0;

  // Starts timer samples on every online CPU, in phase. Throws Error if it cannot.
  virtual void start_samples(double period) = 0;
  // Puts them in phase again.
  virtual void restart_samples() = 0;
  // Lets the machine send this many stacks until the next call.
  virtual void allow_stacks(const cl_allowance& allowance, bool forget_seen) = 0;
  // Whether a process that has only just begun gets stacks, and its exec is worth a wake-up.
  virtual void read_new_programs(bool wanted) = 0;

  // Sends the hooks to the other bank of tallies. harvest() then empties the one that they left.
  virtual void flip() = 0;
  virtual void harvest(const std::function<void(const cl_tally&)>& take) = 0;

  // Sleeps until the time is up, a signal comes or `wake_fd` is readable; with `for_records`, also
  // until a record should not wait.
  virtual void wait(double seconds, bool for_records, int wake_fd) = 0;
  virtual void drain(const std::function<void(std::span<const std::uint8_t>)>& take) = 0;
  using TakeRow = std::function<void(const cl_thread&)>;
  virtual void list_threads(const TakeRow& take) = 0;
  // Of processes that get stacks. It may give rows of other such processes too.
  virtual void list_threads_of(std::span<const Pid> pids, const TakeRow& take) = 0;

  virtual std::vector<CpuActivity> activity() const = 0;
  // Since the last call.
  virtual Losses take_losses() = 0;
};

// Loads the programs and attaches the task hooks, or throws an Error that says why it cannot.
// Nothing is pinned, so all of it goes when this process does, however it ends.
std::unique_ptr<Probe> load_probe(const Probe::Options& options);

}  // namespace conclevel
