#include "src/analysis/waits/cache_lines.h"

#include <algorithm>
#include <cmath>

#include "src/analysis/thresholds.h"
#include "src/analysis/waits/sites.h"

namespace conclevel {
namespace {

constexpr size_t kLineUsesShown = 16;
// One transfer of a line stalls both sides about equally. A thread with ten times the samples of
// all the others is mostly using the line alone.
constexpr double kPasserBy = 10;
// A spin lock's threads spend at least this much time outside the loop; idle pollers do not.
constexpr double kSpinProgress = 0.02;

bool is_write(Access access) {
  return access == Access::store || access == Access::atomic;
}

}  // namespace

double CellSet::samples() const {
  return sum(&Cell::samples);
}

double CellSet::samples(Access access) const {
  double total = 0;
  for (const Member& member : members)
    total += member.key.access == access ? member.cell->samples : 0;
  return total;
}

double CellSet::sum(double Cell::*field) const {
  double total = 0;
  for (const Member& member : members) total += member.cell->*field;
  return total;
}

std::map<Pid, double> CellSet::by_thread() const {
  std::map<Pid, double> threads;
  for (const Member& member : members) threads[member.key.tid] += member.cell->samples;
  return threads;
}

double CellSet::minority() const {
  double most = 0;
  for (const auto& [tid, count] : by_thread()) {
    if (tid != kBriefThreads) most = std::max(most, count);  // that id stands for many
  }
  return samples() - most;
}

double CellSet::contendable_share() const {
  return std::min(1.0, ratio(kPasserBy * minority(), samples()));
}

bool CellSet::spun_for_in_turn(const Evidence& evidence) const {
  double all = 0;
  double spinning = 0;
  for (const auto& [tid, count] : by_thread()) {
    all += evidence.threads.at(tid).samples;
    spinning += evidence.threads.at(tid).spin_samples;
  }
  return minority() >= std::max(limit::kFewestOfSecondThread, kSpinProgress * samples()) &&
         1 - ratio(spinning, all) >= kSpinProgress;
}

double CellSet::expected_meetings(double ticks) const {
  struct Accesses {
    double reads = 0;
    double writes = 0;
  };
  std::map<int, Accesses> cpus;
  for (const Member& member : members) {
    for (const auto& [cpu, count] : member.cell->cpus) {
      (is_write(member.key.access) ? cpus[cpu].writes : cpus[cpu].reads) += count;
    }
  }
  double expected = 0;
  for (const auto& [cpu, own] : cpus) {
    double nobody = 1;  // the chance that no other CPU is on the line at a tick
    double no_writer = 1;
    for (const auto& [other, theirs] : cpus) {
      if (other == cpu) continue;
      nobody *= 1 - std::min(1.0, ratio(theirs.reads + theirs.writes, ticks));
      no_writer *= 1 - std::min(1.0, ratio(theirs.writes, ticks));
    }
    expected += own.writes * (1 - nobody) + own.reads * (1 - no_writer);
  }
  return expected;
}

StackWeights CellSet::stacks(Access preferred) const {
  const bool any = samples(preferred) == 0;
  StackWeights weights;
  for (const Member& member : members) {
    if (any || member.key.access == preferred) add_stacks(weights, member.cell->stacks);
  }
  return weights;
}

const CellSet::Member& CellSet::hottest(Access preferred) const {
  std::map<std::pair<LineKey, int>, double> words;
  for (const Member& member : members)
    words[{member.line, member.key.offset}] += member.cell->samples;
  return *std::ranges::max_element(members, {}, [&](const Member& member) {
    return std::pair(member.key.access == preferred, words.at({member.line, member.key.offset}));
  });
}

const runtime::KnownWait* CellSet::known_wait(const Evidence& evidence, Access preferred) const {
  const Member& member = hottest(preferred);
  const Pid pid = member.line.pid;
  if (const auto* known = known_by_name(evidence, pid, member.line.line + member.key.offset))
    return known;
  return commonest_fact(evidence, stacks(preferred), &StackStore::Entry::known, limit::kMost);
}

Object CellSet::name(const Evidence& evidence, Access preferred,
                     const std::vector<Frame>& sites) const {
  const Member& member = hottest(preferred);
  return name_memory(evidence, member.line.pid, member.line.line + member.key.offset, sites);
}

std::vector<LineUse> CellSet::map(const Evidence& evidence) const {
  const LineKey line = hottest(Access::store).line;
  std::map<std::pair<int, Pid>, CellSet> words;
  double total = 0;
  for (const Member& member : members) {
    if (member.line != line || line.line == 0) continue;
    words[{member.key.offset, member.key.tid}].members.push_back(member);
    total += member.cell->samples;
  }
  std::vector<LineUse> uses;
  for (const auto& [word, cells] : words) {
    const bool atomic = cells.samples(Access::atomic) > 0;
    const auto sites = sites_of(evidence, cells.stacks(atomic ? Access::atomic : Access::store));
    uses.push_back({.offset = word.first,
                    .size = cells.members.front().cell->size,
                    .member = place_at(evidence, line.pid, line.line + word.first).name,
                    .tid = word.second,
                    .writes = atomic || cells.samples(Access::store) > 0,
                    .site = sites.empty() ? Frame{} : sites.front(),
                    .share = cells.samples() / total});
  }
  std::ranges::stable_sort(uses, std::greater{}, &LineUse::share);
  uses.resize(std::min(uses.size(), kLineUsesShown));
  std::ranges::stable_sort(uses, {}, &LineUse::offset);
  return uses;
}

}  // namespace conclevel
