#pragma once

#include <array>
#include <random>
#include <span>

#include "conclevel/probe/probe.h"

namespace conclevel {

// The CPU time that some activity cost, in seconds.
double cost_of(const CpuActivity& activity, cl_group group, const HookCost& cost);

struct SlicePlan {
  double seconds = 0;
  // How long before the slice's end each group is attached. `seconds` means throughout.
  std::array<double, CL_GROUPS> window{};
};

// Decides how much to observe so that the cost stays within a budget. It makes no system calls.
class Governor {
 public:
  // `budget` is a share of each CPU's time; infinity keeps every hook attached.
  Governor(double budget, HookCost cost);

  double sample_period() const;
  double shortest_window() const;
  SlicePlan plan(double remaining);
  // Whether the last slice gave a reason to count system calls.
  void learn_need_for_calls(bool needed);
  bool affordable(cl_group group) const { return coverage(group) >= 1; }
  // Whether a group that was to stay attached has already cost so much that the slice should end.
  bool overspent(cl_group group, std::span<const CpuActivity> since_opening) const;

  void learn(cl_group group, std::span<const CpuActivity> in_window, double window);
  // What the last slice cost the tracer, how many threads it had, and how old the trace is.
  void learn_own_cpu(double seconds, size_t threads, double age);

 private:
  double busiest(cl_group group, std::span<const CpuActivity> activity) const;
  bool calls_needed() const { return slices_needing_calls_ > 0; }
  double coverage(cl_group group) const;
  double slice_length() const;

  double budget_;
  HookCost cost_;
  // The share of the busiest CPU that each group takes while it is attached.
  std::array<double, CL_GROUPS> load_{};
  int lock_hooks_rest_ = 0;
  int slices_needing_calls_ = 1;
  std::array<double, 3> own_cpu_{};
  size_t threads_ = 0;
  double age_ = 0;
  std::minstd_rand jitter_;
};

}  // namespace conclevel
