#include "conclevel/calibrate/level_costs.h"

#include <algorithm>

namespace conclevel::calibration {
namespace {

struct CostSource {
  const char* label;
  double Costs::*cost;
};

// By level. A time slice is the scheduler's choice and not a cost, so no profile holds it.
constexpr std::array<CostSource, kLevels> kCostSources{{
    {"tls-add:alone", &Costs::plain_ns},
    {"atomic-add:alone", &Costs::atomic_ns},
    {"atomic-add:fits", &Costs::contended_ns},
    {"always-wake:alone", &Costs::syscall_ns},
    {"ticket-blocking:fits", &Costs::switch_ns},
    {"ticket-spin:over", nullptr},
}};

}  // namespace

std::vector<LevelCost> level_costs_from(const std::vector<Result>& results) {
  std::vector<LevelCost> ladder;
  for (int level = 0; level < kLevels; ++level) {
    LevelCost& entry = ladder.emplace_back(LevelCost{level, kCostSources.at(level).label});
    for (const Result& result : results) {
      if (result.subject.label() == entry.source) entry.ns = result.measurement.ns_per_op;
    }
  }
  return ladder;
}

bool is_complete(const std::vector<LevelCost>& ladder, int cpus) {
  return std::ranges::all_of(ladder, [&](const LevelCost& entry) {
    const bool can_run = cpus > 1 || entry.source.ends_with(":alone");
    return entry.ns || !can_run || kCostSources.at(entry.level).cost == nullptr;
  });
}

bool apply_level_costs(const std::vector<LevelCost>& ladder, Costs& costs) {
  bool any = false;
  for (const LevelCost& entry : ladder) {
    const auto cost = kCostSources.at(entry.level).cost;
    if (cost == nullptr || !entry.ns) continue;
    costs.*cost = *entry.ns;
    any = true;
  }
  return any;
}

}  // namespace conclevel::calibration
