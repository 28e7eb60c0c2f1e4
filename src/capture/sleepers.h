#pragma once

#include <random>

#include "src/capture/inspector.h"
#include "src/capture/naming.h"
#include "src/capture/thread_deltas.h"

namespace conclevel {

// The stacks of one process's sleeping threads, and the owners of the locks that they wait for.
class Sleepers {
 public:
  // Call it straight after a listing, before the threads move on. A stack that has been read holds
  // until its thread wakes, so in time every long sleeper has one.
  void copy_stacks(const ThreadDeltas& threads, Inspector& inspector);
  // `with_stacks`: a waiter's stack may be read, to tell what kind of lock it waits for.
  // `shares_memory`: the owner may be in another process.
  void find_owners(ProcessSlice& slice, const ThreadDeltas& threads, Inspector& inspector,
                   bool with_stacks, bool shares_memory);
  void add_stacks(ProcessSlice& slice, const ThreadDeltas& threads, Inspector& inspector,
                  StackTable& stacks);

 private:
  struct Known {
    Count sleeps = 0;                // the thread's count when its stack was copied
    std::vector<std::uint8_t> copy;  // until it is unwound
    std::shared_ptr<const Stack> stack;
    bool retry = false;
  };
  Known& copied(const cl_thread& row, Inspector& inspector);
  const Known& unwound(const cl_thread& row, Inspector& inspector);

  std::map<Pid, Known> known_;
  std::minstd_rand random_;
};

// A word in the waiter's own frame is no mutex, whatever value it is expected to hold.
void clear_values_in_own_frames(ProcessSlice& slice, const ThreadDeltas& threads);

}  // namespace conclevel
