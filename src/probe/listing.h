#pragma once

#include <map>
#include <span>
#include <vector>

#include "conclevel/abi.h"
#include "conclevel/model/basics.h"
#include "src/probe/link.h"

namespace conclevel {

// Runs the program that lists threads. All rows are read before any is used, so that they are of
// one moment. They are good until the next call.
class ThreadListing {
 public:
  explicit ThreadListing(const bpf_program* program)
      : program_(program), machine_(attach_or_throw(program)) {}

  std::span<const cl_thread> of_machine();
  // Spares the kernel a visit to every thread of the machine. Before Linux 6.1 it is of_machine().
  std::span<const cl_thread> of_processes(std::span<const Pid> pids);

 private:
  const Link& link_for(Pid pid);
  void append_rows(const Link& link);

  const bpf_program* program_;
  Link machine_;
  std::map<Pid, Link> processes_;  // null where the kernel refused
  std::vector<cl_thread> rows_;
  size_t count_ = 0;
};

}  // namespace conclevel
