#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "workloads/harness/run.h"
#include "workloads/scheduler/scheduler.h"

namespace conclevel::workloads {

inline constexpr std::size_t kRows = 1024;

using Row = std::span<const int>;
// Unsigned, because the counts run on from pass to pass and may wrap.
using Hits = std::span<std::uint32_t>;

// A matrix of random integers, and the workers that pass over it.
class MatrixJob {
 public:
  explicit MatrixJob(Run& run);

  // Makes passes until the run ends. The kernel gets each row with that row's part of `hits`.
  Result repeat(Hits hits, const std::function<void(Row, Hits)>& kernel);
  // Throws unless `hits` adds up to that many passes' odd elements.
  void check(Hits hits, std::uint64_t passes) const;

  int worker_index() const { return scheduler_.worker_index(); }

 private:
  Run& run_;
  std::vector<int> elements_;
  Scheduler scheduler_;
};

}  // namespace conclevel::workloads
