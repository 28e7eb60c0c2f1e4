#pragma once

#include "src/analysis/accumulate/evidence.h"

// The steps of accumulate().
namespace conclevel {

// One snapshot on its way into the evidence.
class Accumulator {
 public:
  Accumulator(Evidence& into, const Snapshot& from, std::span<const ProcessSlice> slices);

  Evidence& evidence;
  const Snapshot& snapshot;
  std::span<const ProcessSlice> processes;

  double slice_start() const { return evidence.seconds - snapshot.seconds; }
  // The thread that an id counts for: one without a row was too short-lived for it.
  Pid thread(const ProcessSlice& process, Pid tid);
  // Empty unless the waker is one of the threads being added.
  std::optional<Pid> waker(const ProcessSlice& process, Pid tid) const;
  std::optional<size_t> stack(const ProcessSlice& process, StackId id, bool of_work = false);
  // Adds to a thread's use of an object, and to the object's total.
  WaitObject& use(const ObjectKey& key, Pid tid, const WaitUse& more);

 private:
  bool has_row(Pid tid) const { return std::ranges::binary_search(tids_, tid); }

  std::vector<Pid> tids_;  // sorted
  std::map<std::pair<const ProcessSlice*, StackId>, size_t> stack_ids_;
};

void add_calls(Accumulator& sum, const ProcessSlice& process);
void add_threads(Accumulator& sum, const ProcessSlice& process);
void add_looks(Accumulator& sum, const ProcessSlice& process);
void add_samples(Accumulator& sum);
// Keeps the evidence within its memory bounds. The costliest objects survive.
void prune(Evidence& evidence);

}  // namespace conclevel
