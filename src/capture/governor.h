#pragma once

#include <array>
#include <random>
#include <span>

#include "conclevel/probe/probe.h"
#include "src/capture/last_three.h"

namespace conclevel {

inline constexpr std::array kHookGroups{CL_CALL_HOOKS, CL_SWITCH_HOOKS, CL_LOCK_HOOKS};

// The CPU time that some activity cost, in seconds: by its timed runs, and at least what the same
// calls cost in a loop.
double cost_of(const CpuActivity& activity, cl_group group, const HookCost& cost);

struct SlicePlan {
  double seconds = 0;
  // How long before the slice's end each group is attached. `seconds` means throughout.
  std::array<double, CL_GROUPS> window{};
};

// What a slice cost the tracer itself, apart from looks.
struct OwnWork {
  double cpu = 0;
  size_t threads = 0;
  double age = 0;             // of the trace
  bool machine_full = false;  // so all that the tracer uses is taken from somebody
  bool looks_quiet = false;   // they find no waits, so there is little to explain

  bool sparing() const { return machine_full || looks_quiet; }
};

// Decides how much to observe so that the cost stays within a budget. It makes no system calls.
class Governor {
 public:
  // `budget` is a share of each CPU's time; infinity keeps every hook attached.
  Governor(double budget, HookCost cost);

  double sample_period() const;
  double shortest_window() const;
  SlicePlan plan(double remaining);
  // How much reason the last slice gave to count system calls, from 0 to 1.
  void learn_need_for_calls(double need);
  bool affordable(cl_group group) const { return coverage(group) >= 1; }
  // Whether a group that was to stay attached has already cost so much that the slice should end.
  bool overspent(cl_group group, std::span<const CpuActivity> since_opening) const;

  void learn(cl_group group, std::span<const CpuActivity> in_window, double window);
  void learn_task_hooks(std::span<const CpuActivity> in_slice, double seconds);
  void learn_own_work(const OwnWork& work);

 private:
  double busiest(cl_group group, std::span<const CpuActivity> activity) const;
  double need_for_calls() const { return needs_for_calls_.most(); }
  double budget_left() const;
  double allowance(cl_group group) const;
  double most_while_attached(cl_group group) const;
  double coverage(cl_group group) const;
  bool has_windows() const;
  double slice_length() const;

  double budget_;
  HookCost cost_;
  // The share of the busiest CPU that each group takes while it is attached.
  std::array<double, CL_GROUPS> load_{};
  double task_hooks_load_ = 0;
  bool switches_are_own_ = true;
  int lock_hooks_rest_ = 0;
  LastThree needs_for_calls_{1};  // the first slice of a trace counts calls in any case
  LastThree own_cpu_;
  OwnWork last_;
  std::minstd_rand jitter_;
};

}  // namespace conclevel
