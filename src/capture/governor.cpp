#include "src/capture/governor.h"

#include <algorithm>
#include <cmath>

namespace conclevel {
namespace {

// How the budget is divided. The tracer's own share is of one CPU, the others of every CPU.
constexpr double kSampleShare = 0.2;
constexpr std::array<double, CL_GROUPS> kGroupShare{0.12, 0.12, 0.06};
// Hooks have little to add about a program that fills the machine, and whose tasks are seen not to
// wait. They get this much of their shares.
constexpr double kHooksWithoutWaits = 0.4;
constexpr double kOwnShare = 0.4;
constexpr double kSparingOwnShare = 0.25;
// The task hooks cannot be detached, so the others make room for them, up to this share.
constexpr double kMostForTaskHooks = 0.5;

// A sample's measured cost sets their rate only within these bounds. The tracer spends some
// microseconds on each too, and a verdict needs some hundreds in a second.
constexpr double kCheapestSample = 8e-6;
constexpr double kDearestSample = 12e-6;
// Listing a thread, and taking it through analysis.
constexpr double kThreadSeconds = 4e-6;
// What a slice with windows costs the machine. Little of it is the tracer's CPU time: attaching and
// detaching interrupt every CPU, and keep idle ones ticking for some 80 ms while the kernel tidies.
constexpr double kWindowSeconds = 3e-3;
constexpr double kShortestPeriod = 1e-3;
constexpr double kLongestPeriod = 20e-3;
// Keeps the samples out of step with scheduler ticks and other round intervals.
constexpr double kOffBeat = 1.0069;

// Often enough to see phases and to have several windows in a second.
constexpr double kSlice = 0.25;
constexpr double kLongestSlice = 2;
// Much of the tracer's work does not shrink with longer slices, and a young trace needs many.
constexpr double kLongestShareOfAge = 0.2;
constexpr double kSparingShareOfAge = 0.6;
constexpr double kJitter = 0.2;
// A shorter window mostly shows the disturbance of opening it. On a slow machine it has to be long
// enough for a few thousand calls.
constexpr double kShortestWindow = 1.5e-3;
constexpr double kCallsPerWindow = 3000;
// Attaching and detaching cost too, so a group stays attached at this many times its share.
constexpr double kMostWhileAttached = 1.67;
// With CPUs to spare the tracer's own work harms nobody, and a program is likely to be waiting. The
// switch hooks then get more, unless it is bystanders that pay: under this share of their runs are
// for traced threads. Switches from an idle CPU are nobody's.
constexpr double kMostForOwnSwitches = 3.5;
constexpr double kOwnSwitches = 0.25;
// A bystander should lose half of what the target may. A CPU is taken for one's if the hooks have a
// use for under this share of their runs there.
constexpr double kBystanderWeight = 2;
constexpr double kHardlyUsed = 0.02;
// The kernel lock hooks stay off for some slices after a window this long showed only spin locks.
constexpr double kTellingLockWindow = 10e-3;
constexpr int kLockHooksRest = 8;
// Unless it is needed, the call hook stays attached only if the machine makes so few calls that
// this part of its share pays for them all.
constexpr double kShareWithoutNeed = 0.06;

}  // namespace

double cost_of(const CpuActivity& activity, cl_group group, const HookCost& cost) {
  const auto hits = static_cast<double>(activity.hits.at(group));
  const auto tallied = static_cast<double>(activity.tallied.at(group));
  // Only the call hook sends its callers down a slow path.
  const double entry = group == CL_CALL_HOOKS ? cost.filtered : cost.filtered / 2;
  const double timed = 1e-9 * static_cast<double>(activity.run_ns.at(group));
  return std::max((hits - tallied) * entry + tallied * cost.tallied, hits * entry + timed);
}

Governor::Governor(double budget, HookCost cost) : budget_(budget), cost_(cost) {}

double Governor::sample_period() const {
  const double cost = std::clamp(cost_.sample, kCheapestSample, kDearestSample);
  return kOffBeat * std::clamp(cost / (kSampleShare * budget_), kShortestPeriod, kLongestPeriod);
}

double Governor::busiest(cl_group group, std::span<const CpuActivity> activity) const {
  // One slowed thread can hold up all the others, so an average over CPUs would flatter us.
  double most = 0;
  for (const CpuActivity& cpu : activity) {
    const bool only_pays =
        group != CL_TASK_HOOKS && cpu.tallied.at(group) < kHardlyUsed * cpu.hits.at(group);
    most = std::max(most, cost_of(cpu, group, cost_) * (only_pays ? kBystanderWeight : 1));
  }
  return most;
}

double Governor::most_while_attached(cl_group group) const {
  const bool more = group == CL_SWITCH_HOOKS && switches_are_own_ && !last_.machine_full;
  return more ? kMostForOwnSwitches : kMostWhileAttached;
}

double Governor::budget_left() const {
  return budget_ - std::min(task_hooks_load_, kMostForTaskHooks * budget_);
}

double Governor::allowance(cl_group group) const {
  double share = kGroupShare.at(group);
  if (last_.machine_full && last_.looks_quiet) share *= kHooksWithoutWaits;
  if (group == CL_CALL_HOOKS) share *= std::max(need_for_calls(), kShareWithoutNeed);
  return share * budget_left();
}

double Governor::coverage(cl_group group) const {
  if (load_.at(group) <= allowance(group) * most_while_attached(group)) return 1;
  if (group == CL_CALL_HOOKS && need_for_calls() == 0) return 0;
  return allowance(group) / load_.at(group);
}

bool Governor::has_windows() const {
  return std::ranges::any_of(
      kHookGroups, [&](cl_group group) { return coverage(group) > 0 && coverage(group) < 1; });
}

double Governor::shortest_window() const {
  return std::max(kShortestWindow, kCallsPerWindow * cost_.tallied);
}

double Governor::slice_length() const {
  // The least of the last few, because reading a program's symbols is paid only once. What
  // threads cost is known without waiting for those.
  const bool sparing = last_.sparing();
  const double allowed = budget_left() * (sparing ? kSparingOwnShare : kOwnShare);
  const double longest = last_.age * (sparing ? kSparingShareOfAge : kLongestShareOfAge);
  const double for_own = std::min(own_cpu_.least() / allowed, longest);
  const double for_attaching =
      has_windows() ? std::min(kWindowSeconds / allowed, last_.age * kLongestShareOfAge) : 0;
  const double for_threads = last_.threads * kThreadSeconds / allowed;
  const double for_windows = need_for_calls() > 0 ? kShortestWindow / coverage(CL_CALL_HOOKS) : 0;
  return std::min(kLongestSlice,
                  std::max({kSlice, for_own, for_attaching, for_threads, for_windows}));
}

SlicePlan Governor::plan(double remaining) {
  SlicePlan plan;
  const double usual = slice_length();
  const double slices = std::round(std::min(remaining / usual, 1e6));
  // Jitter keeps the windows from always meeting the same part of a periodic program.
  std::uniform_real_distribution<double> stretch(1 - kJitter, 1 + kJitter);
  plan.seconds =
      slices <= 1 ? remaining : std::min(remaining / slices, usual * 2) * stretch(jitter_);
  for (const cl_group group : kHookGroups) {
    const double affordable = coverage(group) * plan.seconds;
    if (affordable == 0) continue;
    plan.window[group] = std::min(plan.seconds, std::max(affordable, shortest_window()));
  }
  if (lock_hooks_rest_ > 0) {
    --lock_hooks_rest_;
    plan.window[CL_LOCK_HOOKS] = 0;
  }
  return plan;
}

bool Governor::overspent(cl_group group, std::span<const CpuActivity> since_opening) const {
  const double allowed = allowance(group) * slice_length() * most_while_attached(group);
  return busiest(group, since_opening) > 1.5 * allowed;
}

void Governor::learn(cl_group group, std::span<const CpuActivity> in_window, double window) {
  if (window <= 0) return;
  // One quiet window does not prove that the program has calmed down.
  load_.at(group) = std::max(busiest(group, in_window) / window, load_.at(group) / 2);
  double hits = 0;
  double tallied = 0;
  for (const CpuActivity& cpu : in_window) {
    hits += cpu.hits.at(group);
    tallied += cpu.tallied.at(group);
  }
  if (group == CL_SWITCH_HOOKS) switches_are_own_ = tallied >= kOwnSwitches * hits;
  if (group == CL_LOCK_HOOKS && tallied == 0 && !affordable(group) &&
      window >= kTellingLockWindow) {
    lock_hooks_rest_ = kLockHooksRest;
  }
}

void Governor::learn_task_hooks(std::span<const CpuActivity> in_slice, double seconds) {
  if (seconds > 0) task_hooks_load_ = busiest(CL_TASK_HOOKS, in_slice) / seconds;
}

void Governor::learn_need_for_calls(double need) {
  needs_for_calls_.push(need);
}

void Governor::learn_own_work(const OwnWork& work) {
  last_ = work;
  own_cpu_.push(work.cpu);
}

}  // namespace conclevel
