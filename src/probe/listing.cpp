#include "src/probe/listing.h"

#include <bpf/bpf.h>
#include <unistd.h>

#include <algorithm>

#include "conclevel/base/fd.h"

namespace conclevel {

const Link& ThreadListing::link_for(Pid pid) {
  const auto [known, fresh] = processes_.try_emplace(pid);
  if (fresh) {
    bpf_iter_link_info which{};
    which.task.pid = pid;
    const bpf_iter_attach_opts options{sizeof options, &which, sizeof which};
    known->second.reset(bpf_program__attach_iter(program_, &options));
  }
  return known->second;
}

void ThreadListing::append_rows(const Link& link) {
  const Fd listing(bpf_iter_create(bpf_link__fd(link.get())));
  if (!listing) throw errno_error("cannot list threads");
  // The kernel hands over whole rows, as long as the buffer holds a whole number of them.
  constexpr size_t kRowsPerRead = 256;
  for (ssize_t got = -1; got != 0; count_ += std::max<ssize_t>(got, 0) / sizeof(cl_thread)) {
    if (rows_.size() < count_ + kRowsPerRead) rows_.resize(count_ + kRowsPerRead);
    got = read(listing.get(), &rows_[count_], kRowsPerRead * sizeof(cl_thread));
    if (got < 0 && errno != EAGAIN && errno != EINTR) throw errno_error("cannot list threads");
  }
}

std::span<const cl_thread> ThreadListing::of_machine() {
  count_ = 0;
  append_rows(machine_);
  return {rows_.data(), count_};
}

std::span<const cl_thread> ThreadListing::of_processes(std::span<const Pid> pids) {
  std::erase_if(processes_,
                [&](const auto& known) { return std::ranges::count(pids, known.first) == 0; });
  count_ = 0;
  for (const Pid pid : pids) {
    const Link& link = link_for(pid);
    if (!link) return of_machine();
    append_rows(link);
  }
  return {rows_.data(), count_};
}

}  // namespace conclevel
