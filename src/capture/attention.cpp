#include "src/capture/attention.h"

#include <algorithm>
#include <utility>

namespace conclevel {
namespace {

// Fewer wake-ups a second are a daemon's housekeeping.
constexpr double kBusyWakeups = 8;
// A runtime parks its tasks without the kernel, so its threads understate how much goes on.
constexpr double kRuntimeWeight = 4;
// So that two processes of like scores do not keep trading places.
constexpr double kPlacedWeight = 2;

}  // namespace

// Those that deserve a place, in the order of their claims.
std::vector<Pid> Attention::rank(std::span<const Candidate> candidates, double now) {
  const std::map<Pid, Known> before = std::exchange(known_, {});
  std::vector<Pid> ranked;
  for (const Candidate& candidate : candidates) {
    const auto found = before.find(candidate.pid);
    Known& known = known_[candidate.pid] = found != before.end() ? found->second : Known{};
    known.wakeups = (known.wakeups + candidate.wakeups) / 2;
    known.score =
        candidate.readable ? kBusyWakeups + kRuntimeWeight * known.wakeups : known.wakeups;
    if (known.placed) known.score *= kPlacedWeight;
    const bool in_turn = known.placed && now - known.turn_began < kTurn;
    if (known.score >= kBusyWakeups || in_turn) ranked.push_back(candidate.pid);
  }
  std::ranges::stable_sort(ranked, std::greater{}, [&](Pid pid) { return known_[pid].score; });
  if (ranked.size() <= kPlaces) return ranked;
  // A turn that has begun goes on. The next is for whoever has waited longest.
  std::ranges::stable_sort(std::span(ranked).subspan(kLastingPlaces), {}, [&](Pid pid) {
    const Known& known = known_[pid];
    return std::pair(!known.placed || now - known.turn_began >= kTurn, known.turn_began);
  });
  return ranked;
}

std::set<Pid> Attention::choose(std::span<const Candidate> candidates, double now,
                                bool affordable) {
  std::set<Pid> chosen;
  for (const Pid pid : rank(candidates, now)) {
    if (chosen.size() == kPlaces) break;
    Known& known = known_[pid];
    if (!known.placed) {
      if (free_entries_ > 0) {
        --free_entries_;
      } else if (!std::exchange(affordable, false)) {
        continue;
      }
      known.turn_began = now;
    }
    chosen.insert(pid);
  }
  for (auto& [pid, known] : known_) known.placed = chosen.contains(pid);
  return chosen;
}

}  // namespace conclevel
