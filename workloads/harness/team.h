#pragma once

#include <cstdint>
#include <functional>

#include "workloads/harness/run.h"

namespace conclevel::workloads {

// One thread of a team.
struct Worker {
  int index;
  Progress& progress;

  // Performs `operation` until the run ends, and returns how often. It is a template so that the
  // operation is inlined. Progress is published every `batch` operations, but the stop flag is read
  // before each one: in a spin convoy a single operation takes a time slice.
  template <class Operation>
  std::uint64_t repeat(std::uint64_t batch, Operation operation) {
    std::uint64_t total = 0;
    while (!stopping()) {
      std::uint64_t done = 0;
      for (; done < batch && !stopping(); ++done) operation();
      progress.add(index, done);
      total += done;
    }
    return total;
  }
};

// Runs `body` on --threads new threads, pinned round-robin and released together, while the caller
// sleeps. When the run ends, `release` must free any worker that is waiting for work.
//
// Even a team of one is a new thread: glibc leaves out a mutex's atomic instructions for as long as
// a process has never had a second thread.
Result run_team(Run& run, const std::function<void(Worker&)>& body,
                const std::function<void()>& release = {});

}  // namespace conclevel::workloads
