#include "src/capture/giving_way.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <utility>

#include "conclevel/base/clock.h"

namespace conclevel {
namespace {

constexpr double kYieldInterval = 200e-6;
// Where a signal takes long to arrive, as under an emulator, they must leave time for the work.
constexpr double kIntervalPerLateness = 8;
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
  const int saved = errno;
  if (giving_way_here != nullptr) giving_way_here->yield();
  errno = saved;
}

void GivingWay::yield() {
  const double lateness = monotonic_now() - due_;
  if (lateness <= 0 || time_away() >= most_time_away_) return;
  if (least_lateness_ == 0 || lateness < least_lateness_) least_lateness_ = lateness;
  sched_yield();
  set_timer(std::max(kYieldInterval, kIntervalPerLateness * least_lateness_));
}

void GivingWay::set_timer(double seconds) {
  due_ = monotonic_now() + seconds;
  const itimerspec once{.it_value = as_timespec(seconds)};
  if (timer_) timer_settime(*timer_, 0, &once, nullptr);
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
  giving_way_here = nullptr;
  set_timer(0);
  set_scheduling(SCHED_OTHER, 0);
}

}  // namespace conclevel
