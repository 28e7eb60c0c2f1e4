#include "src/cli/calibration/ladder.h"

#include <algorithm>

namespace conclevel::calibration {
namespace {

struct RungSource {
  const char* label;
  double Costs::*cost;
};

// By level. A time slice is the scheduler's choice and not a cost, so no profile holds it.
constexpr std::array<RungSource, kLevels> kRungSources{{
    {"tls-add:alone", &Costs::plain_ns},
    {"atomic-add:alone", &Costs::atomic_ns},
    {"atomic-add:fits", &Costs::contended_ns},
    {"always-wake:alone", &Costs::syscall_ns},
    {"ticket-blocking:fits", &Costs::switch_ns},
    {"ticket-spin:over", nullptr},
}};

}  // namespace

std::vector<Rung> ladder_from(const std::vector<Result>& results) {
  std::vector<Rung> ladder;
  for (int level = 0; level < kLevels; ++level) {
    Rung& rung = ladder.emplace_back(Rung{level, kRungSources.at(level).label});
    for (const Result& result : results) {
      if (result.subject.label() == rung.source) rung.ns = result.measurement.ns_per_op;
    }
  }
  return ladder;
}

bool is_complete(const std::vector<Rung>& ladder, int cpus) {
  return std::ranges::all_of(ladder, [&](const Rung& rung) {
    const bool can_run = cpus > 1 || rung.source.ends_with(":alone");
    return rung.ns || !can_run || kRungSources.at(rung.level).cost == nullptr;
  });
}

bool apply_ladder(const std::vector<Rung>& ladder, Costs& costs) {
  bool any = false;
  for (const Rung& rung : ladder) {
    const auto cost = kRungSources.at(rung.level).cost;
    if (cost == nullptr || !rung.ns) continue;
    costs.*cost = *rung.ns;
    any = true;
  }
  return any;
}

}  // namespace conclevel::calibration
