#include "workloads/io/connection.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace conclevel::workloads {

Connection::Connection(std::chrono::nanoseconds latency)
    : timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create") {
  // A delay of zero would disarm the timer.
  const std::int64_t ns = std::max<std::int64_t>(latency.count(), 1);
  const itimerspec once{.it_value = {ns / 1'000'000'000, ns % 1'000'000'000}};
  if (timerfd_settime(fd(), 0, &once, nullptr) != 0) throw failed_call("timerfd_settime");
}

std::uint64_t Connection::read() const {
  std::uint64_t answer = 0;
  while (::read(fd(), &answer, sizeof answer) < 0) {  // site: io-blocking
    if (errno != EINTR) throw failed_call("read");
  }
  return answer;
}

void reserve_descriptors(int count) {
  constexpr rlim_t kAlreadyOpen = 64;
  const rlim_t needed = count + kAlreadyOpen;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{needed, std::max(limit.rlim_max, needed)};
  if (limit.rlim_cur < needed && setrlimit(RLIMIT_NOFILE, &raised) != 0) {
    throw std::runtime_error("this needs " + std::to_string(needed) +
                             " file descriptors, but the hard limit is " +
                             std::to_string(limit.rlim_max) +
                             "; lower --connections, or raise the limit (`ulimit -Hn`)");
  }
  // Have the kernel grow its table now. With several threads each doubling waits for an RCU grace
  // period, which would add tens of milliseconds to the first job.
  const int highest = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, static_cast<int>(needed - 1));
  if (highest >= 0) close(highest);
}

}  // namespace conclevel::workloads
