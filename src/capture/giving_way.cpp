#include "src/capture/giving_way.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <utility>

#include "conclevel/base/clock.h"

namespace conclevel {
namespace {

// Each yield costs a timer interrupt, which is a tenth of this on a virtual machine.
constexpr double kYieldInterval = 200e-6;
// From Linux 6.12 on, a thread that wakes may preempt one with a longer time slice. The usual slice
// is 3 ms at most.
constexpr std::uint64_t kLongSliceNs = 5'000'000;
// Nothing else here uses it, and it is ignored where there is no handler.
constexpr int kYieldSignal = SIGURG;

thread_local GivingWay* giving_way_here = nullptr;

// A slice of 0 is the usual one.
void set_scheduling(std::uint32_t policy, std::uint64_t slice_ns) {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice, priority;
    std::uint64_t runtime, deadline, period;
  } wanted{.size = sizeof wanted,
           .policy = policy,
           .nice = getpriority(PRIO_PROCESS, 0),
           .runtime = slice_ns};
  syscall(SYS_sched_setattr, 0, &wanted, 0);
}

// It grows while this thread is off the CPU.
double time_away() {
  return monotonic_now() - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

}  // namespace

GivingWay::GivingWay() : ordinary_(sched_getscheduler(0) == SCHED_OTHER) {
  struct sigaction action {};
  action.sa_handler = on_timer;
  action.sa_flags = SA_RESTART;
  sigaction(kYieldSignal, &action, nullptr);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kYieldSignal;
  event._sigev_un._tid = gettid();
  if (timer_t timer{}; timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) timer_ = timer;
}

GivingWay::~GivingWay() {
  end();
  if (timer_) timer_delete(*timer_);
}

void GivingWay::on_timer(int /*signal*/) {
  if (giving_way_here == nullptr) return;
  const int saved = errno;
  if (time_away() < giving_way_here->most_time_away_) {
    sched_yield();
  } else {
    giving_way_here->set_timer(0);
  }
  errno = saved;
}

void GivingWay::set_timer(double first) {
  const itimerspec times{as_timespec(kYieldInterval), as_timespec(first)};
  if (timer_) timer_settime(*timer_, 0, &times, nullptr);
}

void GivingWay::begin(double patience, double asleep) {
  if (!ordinary_) return;
  giving_way_here = this;
  most_time_away_ = time_away() + asleep + patience;
  set_timer(patience > 0 ? asleep + kYieldInterval : 0);
  if (!std::exchange(begun_, true)) set_scheduling(SCHED_BATCH, kLongSliceNs);
}

void GivingWay::end() {
  if (!std::exchange(begun_, false)) return;
  set_timer(0);
  giving_way_here = nullptr;
  set_scheduling(SCHED_OTHER, 0);
}

}  // namespace conclevel
