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
  std::map<Pid, std::string> thread_names_;
  std::map<Address, Place> places_;
  std::set<std::string> notes_given_;
};

}  // namespace conclevel
