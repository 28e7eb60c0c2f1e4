#pragma once

#include <set>

#include "conclevel/abi.h"
#include "conclevel/runtime/reader.h"
#include "src/capture/naming.h"

namespace conclevel {

// Looks at the tasks of one process through its runtimes' readers, and files what they find.
class TaskLooks {
 public:
  // `rows` are its threads, listed a moment ago.
  void take(std::span<const cl_thread> rows, Inspector& inspector, ProcessSlice& slice,
            StackTable& stacks);
  // A thread may wake while it is read, and then its frames do not go with the sleep that it was
  // listed in. If any could have, list the threads again: this takes those frames away.
  bool needs_check() const { return !unchecked_.empty(); }
  void check(std::span<const cl_thread> rows, ProcessSlice& slice);
  // Adds the names of objects and threads, at the end of a slice.
  void finish(ProcessSlice& slice);

 private:
  struct Sleep {
    Count number = 0;
    std::uint64_t first_seen_ns = 0;
  };
  void file(runtime::Look look, const std::map<Pid, runtime::KernelThread>& threads,
            ProcessSlice& slice, StackTable& stacks);

  std::map<Pid, Sleep> sleeps_;
  std::vector<size_t> unchecked_;  // the last look's samples of threads in a young sleep
  std::map<Pid, std::string> thread_names_;
  std::map<Address, Place> places_;
  std::set<std::string> notes_given_;
};

}  // namespace conclevel
