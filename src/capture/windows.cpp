#include "src/capture/windows.h"

#include <algorithm>
#include <utility>

namespace conclevel {
namespace {

// Hooks that have just been attached for good are checked soon, and then ever less often.
constexpr double kFirstCheck = 2e-3;
constexpr double kLongestCheck = 0.1;
// A check may be this many times as late, if other work is due by then.
constexpr double kLateCheck = 1.3;
// Opening a window later than this before the slice's end is not worth a wake-up of its own.
constexpr double kOpenTogether = 0.5e-3;

std::vector<CpuActivity> minus(std::vector<CpuActivity> now, const std::vector<CpuActivity>& then) {
  for (size_t cpu = 0; cpu < then.size(); ++cpu) {
    for (size_t group = 0; group < CL_TIMED_GROUPS; ++group) {
      now[cpu].hits[group] -= then[cpu].hits[group];
      now[cpu].tallied[group] -= then[cpu].tallied[group];
      now[cpu].run_ns[group] -= then[cpu].run_ns[group];
    }
    now[cpu].samples -= then[cpu].samples;
  }
  return now;
}

}  // namespace

Windows::Windows(Probe& probe, double budget)
    : probe_(probe), budget_(budget), governor_(budget, cost_) {}

void Windows::attach() {
  cost_ = probe_.measure_cost();
  governor_ = Governor(budget_, cost_);
  for (const cl_group group : kHookGroups) windows_[group].available = probe_.attach(group);
}

void Windows::start(std::uint64_t now_ns) {
  for (const cl_group group : kHookGroups) {
    if (windows_[group].available) open(group, now_ns);
  }
  at_start_ = probe_.activity();
  check_interval_ = kFirstCheck;
}

void Windows::open(cl_group group, std::uint64_t now_ns) {
  windows_[group].opened_ns = now_ns;
  windows_[group].at_opening = probe_.activity();
  probe_.open(group, now_ns);
}

void Windows::shut(cl_group group) {
  probe_.close(group);
  probe_.detach(group);
  windows_[group].opened_ns = 0;
}

void Windows::begin(std::uint64_t start_ns, double remaining) {
  start_ns_ = start_ns;
  plan_ = governor_.plan(remaining);
  watching_closely_ = false;
}

double Windows::tend(const std::function<void()>& before_attaching) {
  const double left = plan_.seconds - seconds_between(start_ns_, probe_.now_ns());
  const double to_check =
      std::exchange(check_interval_, std::min(2 * check_interval_, kLongestCheck));
  double to_work = left;
  only_checks_next_ = false;
  std::vector<cl_group> due;
  for (const cl_group group : kHookGroups) {
    const Window& window = windows_[group];
    const double length = plan_.window[group];
    if (window.opened_ns != 0) {
      // A window is never cut shorter than the governor would plan one.
      const bool young =
          seconds_between(window.opened_ns, probe_.now_ns()) < governor_.shortest_window();
      if (!young && governor_.overspent(group, minus(probe_.activity(), window.at_opening)))
        return 0;
    } else if (window.available && length > 0) {
      if (left <= length + kOpenTogether) {
        due.push_back(group);
      } else {
        to_work = std::min(to_work, left - length);
      }
    }
  }
  if (due.empty()) {
    if (watching_closely_) return std::clamp(to_work, 0.0, kLongestCheck);
    only_checks_next_ = to_work > kLateCheck * to_check;
    return only_checks_next_ ? to_check : std::max(0.0, to_work);
  }

  // Attaching takes a CPU from the target, so counting starts only once all of that is done.
  before_attaching();
  for (const cl_group group : due) probe_.attach(group);
  const std::uint64_t now_ns = probe_.now_ns();
  double shortest = plan_.seconds;
  for (const cl_group group : due) {
    open(group, now_ns);
    shortest = std::min(shortest, plan_.window[group]);
  }
  if (shortest >= plan_.seconds) {
    check_interval_ = kFirstCheck;
    return kFirstCheck;
  }
  // If we woke late or attaching was slow, the slice grows rather than the window shrinks.
  plan_.seconds = std::max(plan_.seconds, seconds_between(start_ns_, now_ns) + shortest);
  watching_closely_ |= shortest < kShortWindow;
  return tend(before_attaching);
}

bool Windows::need_attention() const {
  return watching_closely_ || check_interval_ <= 2 * kFirstCheck;
}

std::uint64_t Windows::end(std::uint64_t now_ns, Snapshot& snapshot) {
  probe_.flip();
  const std::vector<CpuActivity> activity = probe_.activity();
  const std::uint64_t switches_opened_ns = windows_[CL_SWITCH_HOOKS].opened_ns;
  const std::array lengths{&snapshot.call_window, &snapshot.switch_window,
                           &snapshot.kernel_lock_window};
  for (const cl_group group : kHookGroups) {
    Window& window = windows_[group];
    if (window.opened_ns == 0) continue;
    *lengths[group] = seconds_between(std::max(window.opened_ns, start_ns_), now_ns);
    governor_.learn(group, minus(activity, window.at_opening), *lengths[group]);
    if (governor_.affordable(group)) {
      open(group, now_ns);
    } else {
      probe_.close(group);
      window.opened_ns = 0;
    }
  }
  const std::vector<CpuActivity> in_slice = minus(activity, std::exchange(at_start_, activity));
  governor_.learn_task_hooks(in_slice, snapshot.seconds);
  for (const CpuActivity& cpu : in_slice) {
    snapshot.probe_cpu +=
        static_cast<double>(cpu.samples) * cost_.sample + cost_of(cpu, CL_TASK_HOOKS, cost_);
    for (const cl_group group : kHookGroups) snapshot.probe_cpu += cost_of(cpu, group, cost_);
  }
  snapshot.hook_cost = cost_.tallied;
  return switches_opened_ns;
}

void Windows::settle() {
  for (const cl_group group : kHookGroups) {
    if (windows_[group].opened_ns == 0) probe_.detach(group);
  }
}

void Windows::learn(const OwnWork& work, double need_for_calls) {
  governor_.learn_own_work(work);
  governor_.learn_need_for_calls(need_for_calls);
}

void Windows::rest() {
  for (const cl_group group : kHookGroups) shut(group);
}

}  // namespace conclevel
