#include "src/capture/giving_way.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <system_error>
#include <utility>

#include "conclevel/base/clock.h"

namespace conclevel {
namespace {

// A thread is starved while it has less than this share of a CPU.
constexpr double kStarvedShare = 0.3;

bool set_policy(pid_t thread, int policy) {
  const sched_param none{};
  return sched_setscheduler(thread, policy, &none) == 0;
}

// Older schedulers make a thread pay, once it is ordinary again, 340 times over for what it ran
// meanwhile. Those from Linux 6.12 on do not, and are known by giving each thread's time slice.
bool is_ordinary_on_recent_scheduler() {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice, priority;
    std::uint64_t runtime, deadline, period;
  } own{};
  return syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) == 0 && own.policy == SCHED_OTHER &&
         own.runtime != 0;
}

// The way back needs the right to lower one's nice value, so that is tried, and undone.
bool may_leave_idle_policy() {
  const int nice = getpriority(PRIO_PROCESS, 0);
  return setpriority(PRIO_PROCESS, 0, nice - 1) == 0 && setpriority(PRIO_PROCESS, 0, nice) == 0 &&
         nice > PRIO_MIN;
}

}  // namespace

GivingWay::GivingWay() : thread_(gettid()), timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)) {
  if (!timer_ || !is_ordinary_on_recent_scheduler() || !may_leave_idle_policy()) return;
  pthread_getcpuclockid(pthread_self(), &thread_clock_);
  // Signals are for the thread that waits for them.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    guard_ = std::thread([this] { guard(); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): then it is not possible
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

GivingWay::~GivingWay() {
  if (!possible()) return;
  end();
  stopping_ = true;
  set_timer(1e-6);
  guard_.join();
}

void GivingWay::guard() {
  for (std::uint64_t expiries = 0; !stopping_;) {
    if (read(timer_.get(), &expiries, sizeof expiries) <= 0) continue;
    const double cpu = read_clock(thread_clock_);
    if (cpu - cpu_at_timer_.exchange(cpu) >= kStarvedShare * patience_) {
      set_timer(patience_);
    } else {
      set_policy(thread_, SCHED_OTHER);
    }
  }
}

// It repeats, in case the first expiry came before the policy had been set.
void GivingWay::set_timer(double seconds) {
  constexpr double kRepeat = 0.25;
  const itimerspec timer{as_timespec(kRepeat), as_timespec(seconds)};
  timerfd_settime(timer_.get(), 0, &timer, nullptr);
}

void GivingWay::begin(double patience, double asleep) {
  if (!possible()) return;
  begun_ = true;
  patience_ = patience;
  cpu_at_timer_ = read_clock(thread_clock_);
  set_timer(asleep + patience_);
  set_policy(0, SCHED_IDLE);  // even if begun, as the guard may have ended it since
}

void GivingWay::end() {
  if (!std::exchange(begun_, false)) return;
  set_policy(0, SCHED_OTHER);
  set_timer(0);
}

}  // namespace conclevel
