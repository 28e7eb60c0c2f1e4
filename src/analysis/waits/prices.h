#pragma once

#include <algorithm>

#include "conclevel/model/basics.h"

namespace conclevel {

// What synchronisation costs on the traced machine, in seconds, and the limits that follow.
struct Prices {
  explicit Prices(const Costs& costs)
      : plain(costs.plain_ns * kNanosecond),
        atomic(costs.atomic_ns * kNanosecond),
        contended(costs.contended_ns * kNanosecond),
        system_call(costs.syscall_ns * kNanosecond),
        context_switch(std::clamp(costs.switch_ns * kNanosecond, kQuickestSwitch, kSlowestSwitch)) {
  }

  double plain;
  double atomic;
  double contended;
  double system_call;
  double context_switch;  // a sleep and its wake-up

  // The calibrated switch includes waking an idle CPU, which about half of them need not.
  double cheapest_switch() const { return context_switch / 2; }
  // A thread that runs no longer than this between sleeps loses a tenth of its time to switching.
  double brief_run() const { return 10 * context_switch; }
  // So many sleeps a second take a hundredth of a CPU.
  double frequent_sleeps() const { return 0.01 / context_switch; }
  // A lock operation is an acquire and a release.
  double contended_operation() const { return 2 * contended; }
  double uncontended_operation() const { return 2 * atomic; }

 private:
  static constexpr double kNanosecond = 1e-9;
  // A figure outside these comes from a disturbed calibration.
  static constexpr double kQuickestSwitch = 3e-6;
  static constexpr double kSlowestSwitch = 30e-6;
};

}  // namespace conclevel
