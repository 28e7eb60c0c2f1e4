#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "conclevel/abi.h"
#include "conclevel/model/basics.h"

namespace conclevel {

// One CPU's running totals.
struct CpuActivity {
  std::array<Count, CL_GROUPS> hits{};
  std::array<Count, CL_GROUPS> tallied{};
  Count samples = 0;
};

// The loaded BPF programs. Nothing is pinned, so all of it goes when this process does, however it
// ends. Times are CLOCK_MONOTONIC in the initial time namespace, as the programs read it.
class Probe {
 public:
  struct Options {
    bool all_processes = false;
    bool follow_children = false;
    bool verbose = false;
  };
  // Loads the programs and attaches the task hooks, or throws an Error that says why it cannot.
  explicit Probe(const Options& options);
  ~Probe();

  std::uint64_t now_ns() const;
  // Sets a process's cl_mark bits.
  void mark(Pid pid, std::uint8_t bits);

  // False if this kernel lacks the group's tracepoints. Hooks count only between open() and
  // close().
  bool attach(cl_group group);
  void detach(cl_group group);
  void open(cl_group group, std::uint64_t now);
  void close(cl_group group);

  // Starts timer samples on every online CPU, in phase. Throws Error if it cannot.
  void start_samples(double period);
  // Lets the machine send this many stacks of each kind until the next call.
  void allow_stacks(int stacks, bool forget_seen);

  // Sends the hooks to the other bank of tallies. harvest() then empties the one that they left.
  void flip();
  void harvest(const std::function<void(const cl_tally&)>& take);

  // Readable when a record should not wait.
  int records_fd() const;
  void drain(const std::function<void(std::span<const std::uint8_t>)>& take);
  void list_threads(const std::function<void(const cl_thread&)>& take);

  std::vector<CpuActivity> activity() const;
  // Since the last call.
  Losses take_losses();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace conclevel
