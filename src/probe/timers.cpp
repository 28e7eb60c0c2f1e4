#include "src/probe/timers.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <utility>

#include "conclevel/base/clock.h"
#include "conclevel/base/error.h"
#include "src/probe/perf_event.h"

namespace conclevel {
namespace {

// Stopped. For a process, or with a `pid` of -1 for a CPU.
Fd open_timer(int program, std::uint64_t period_ns, int pid, int cpu) {
  perf_event_attr timer{};
  timer.type = PERF_TYPE_SOFTWARE;
  timer.config = PERF_COUNT_SW_CPU_CLOCK;
  timer.sample_period = period_ns;
  timer.disabled = 1;
  // perf limits the samples between two scheduler ticks, and an idle CPU has no ticks. Counting
  // its samples would soon stop the timer, until a tick starts it again out of phase.
  timer.exclude_idle = 1;
  Fd event = open_perf_event(timer, pid, cpu);
  if (event && ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program) != 0) {
    throw errno_error("cannot start timer samples");
  }
  return event;
}

}  // namespace

void SampleTimers::start(int program, unsigned cpus, double period) {
  period_ns_ = static_cast<std::uint64_t>(period * 1e9);
  std::vector<Fd> events;
  for (unsigned cpu = 0; cpu < cpus; ++cpu) {
    Fd event = open_timer(program, period_ns_, -1, static_cast<int>(cpu));
    if (!event && errno == ENODEV) continue;  // offline
    if (!event && errno == EACCES) {
      throw Error(
          "the kernel forbids timer samples; run as root, grant CAP_SYS_ADMIN, or set "
          "kernel.perf_event_paranoid to 2");
    }
    if (!event) throw errno_error("cannot start timer samples");
    events.push_back(std::move(event));
  }
  // Started back to back, the timers fire together, so samples show what happens at the same time.
  for (const Fd& event : events) ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
  events_ = std::move(events);
}

// Setting a timer's period starts it afresh.
void SampleTimers::restart() {
  for (const Fd& event : events_) ioctl(event.get(), PERF_EVENT_IOC_PERIOD, &period_ns_);
}

// Reads the clock in a loop under a fast timer. Each interrupt shows as a gap.
double time_a_sample(int program) {
  constexpr int kSamples = 15;
  constexpr double kPeriod = 150e-6;
  const Fd event = open_timer(program, static_cast<std::uint64_t>(kPeriod * 1e9), 0, -1);
  if (!event) return 0;
  std::vector<double> gaps(kSamples);
  ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
  double now = monotonic_now();
  for (double& longest : gaps) {
    for (const double end = now + kPeriod; now < end;) {
      const double before = std::exchange(now, monotonic_now());
      longest = std::max(longest, now - before);
    }
  }
  std::ranges::sort(gaps);
  return gaps[kSamples / 2];
}

}  // namespace conclevel
