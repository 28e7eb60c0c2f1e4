#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "conclevel/base/units.h"
#include "src/analysis/judge.h"
#include "src/analysis/thresholds.h"

namespace conclevel {
namespace {

// The levels from 1 up, the costliest first, with their shares of active time.
using Ranking = std::array<std::pair<double, int>, kLevels - 1>;
Ranking rank_levels(const Report& report) {
  Ranking levels;
  for (int level = 1; level < kLevels; ++level) {
    levels.at(level - 1) = {ratio(report.time[static_cast<Use>(level - 1)], report.active), level};
  }
  std::ranges::sort(levels, std::greater{});
  return levels;
}

// Whether a gap between two shares of active time, which add up to `both`, survives the sampling
// error. Only CPU time is sampled; waits are measured.
Confidence survives(const Case& c, const Report& report, double gap, double both) {
  const double sampled = std::min(1.0, ratio(c.cpu, report.active));
  const double error =
      std::sqrt(both * sampled / std::max(1.0, c.evidence.samples)) * std::sqrt(sampled);
  if (gap >= limit::kSureErrors * error) return Confidence::high;
  return gap >= error ? Confidence::medium : Confidence::low;
}

// The costliest level, if synchronisation matters at all. Levels 3 to 5 accuse the program of a
// bug, so they must be material without the help of its atomics, and by more than a sampling error.
int material_level(const Case& c, const Report& report, const Ranking& levels) {
  double bugs = 0;
  double atomics = 0;
  for (const auto& [share, level] : levels) (level >= 3 ? bugs : atomics) += share;
  if ((bugs + atomics) * report.active < limit::kIdleLoad * report.seconds) return 0;
  const bool accused = survives(c, report, bugs - limit::kMaterialShare, bugs) != Confidence::low &&
                       bugs > limit::kMaterialShare;
  for (const auto& [share, level] : levels) {
    if (level >= 3 ? accused : atomics + (accused ? bugs : 0) >= limit::kMaterialShare)
      return level;
  }
  return 0;
}

// Time that could not be classified, or was lost, might have tipped the verdict by this margin.
Confidence despite_gaps(const Case& c, const Report& report, double margin) {
  const Evidence& evidence = c.evidence;
  const Losses& lost = evidence.lost;
  double seen = evidence.samples;
  for (const WaitGroup& group : c.groups) seen += group.total.seen_events;
  const bool leaky = lost.records + evidence.undecoded > limit::kTolerableLoss * evidence.samples ||
                     lost.calls + lost.sleeps + lost.thread_state > limit::kTolerableLoss * seen ||
                     lost.threads > 0;
  const double unexplained = ratio(report.time[Use::unclassified], report.active);
  if (report.level == 0 && unexplained > 0.5) return Confidence::low;
  return leaky || unexplained > margin ? Confidence::medium : Confidence::high;
}

// One busy thread behaves the same however often its CPU is taken away. Nor does steal cast doubt
// on levels 4 and 5: their waits are measured, and waking an idle CPU itself counts as steal.
void allow_for_steal(Report& report) {
  const auto busy = std::ranges::count_if(report.threads, [&](const ThreadRow& thread) {
    return thread.cpu >= limit::kMaterialShare * report.cpu / report.threads.size();
  });
  const double stolen = report.stolen_share.value_or(0);
  if (busy < 2 || report.level >= 4 || stolen < limit::kDistortingSteal) return;
  const bool heavy = stolen >= 2 * limit::kDistortingSteal;
  report.confidence = std::min(report.confidence, heavy ? Confidence::low : Confidence::medium);
  report.notes.push_back(fmt::format(
      "The hypervisor took {} of the time that the CPUs wanted, so threads ran together less than "
      "they would. Trace again when its host is less busy.",
      human_share(stolen)));
}

std::string culprit(const Finding& finding) {
  const std::string& name = finding.object.name;
  const std::string_view pattern = describe(finding.pattern);
  if (finding.pattern == Pattern::yield_loop || finding.pattern == Pattern::thread_churn) {
    return finding.sites.empty()
               ? std::string(pattern)
               : fmt::format("{} in {}", pattern, describe(finding.sites.front()));
  }
  return fmt::format("{} on {}", pattern, name);
}

bool decide_standstill(Report& report) {
  for (const auto& [pattern, state] : {std::pair{Pattern::deadlock, State::deadlock},
                                       std::pair{Pattern::stuck_lock, State::stuck}}) {
    const auto found = std::ranges::find(report.findings, pattern, &Finding::pattern);
    if (found == report.findings.end()) continue;
    report.state = state;
    report.confidence = found->confidence;
    report.summary = "a wait for " + found->object.name + " does not end";
    if (state == State::deadlock) {
      std::string locks;
      for (const CycleStep& step : found->cycle)
        locks += (locks.empty() ? "" : " and ") + step.lock.name;
      report.summary =
          fmt::format("{} can never get {}", counted(found->cycle.size(), "thread"), locks);
    }
    return true;
  }
  return false;
}

// Why there is nothing to judge; empty if there is.
std::string why_unobserved(const Case& c, const Report& report) {
  const auto& threads = c.evidence.threads;
  double stopped = 0;
  for (const auto& [tid, thread] : threads) stopped += thread.stopped;
  if (threads.empty()) return "no thread was seen";
  if (c.evidence.narrow && c.evidence.processes.size() == 1)
    return "32-bit programs are not supported";
  if (stopped > 0 && report.active < limit::kIdleLoad * report.seconds &&
      stopped >= report.time.total() / 2) {
    return "the process is stopped; continue it and trace again";
  }
  return "";
}

// Why levels 0 to 2 cannot be told apart; empty if they can.
std::string why_blind(const Case& c) {
  if (c.info.emulated)
    return "levels 0 to 2 look alike under CPU emulation, and none higher was seen";
  if (c.evidence.ticks == 0) return "levels 0 to 2 need timer samples, and none higher was seen";
  if (!c.sees_instructions()) return "its code could not be read, and no level above 2 was seen";
  if (c.evidence.samples < limit::kFewestSamples) {
    return fmt::format("it ran too little ({}); trace for longer",
                       counted(c.evidence.samples, "sample"));
  }
  return "";
}

void decide_quiet(Report& report) {
  if (report.seconds < limit::kShortestIdleTrace) {
    report.summary = "the trace was too short; trace for longer";
    return;
  }
  if (report.time[Use::unclassified] >= report.seconds / 2) {
    report.summary = "its threads wait for each other, for a lock or for work";
    return;
  }
  report.state = State::idle;
  report.confidence = Confidence::high;
  const TimeSplit& time = report.time;
  const bool on_io = time[Use::io] > time[Use::idle] + time[Use::sleep];
  report.summary = on_io ? "its threads wait for I/O" : "its threads sleep or wait for work";
}

}  // namespace

void decide(const Case& c, Report& report) {
  const auto levels = rank_levels(report);
  double impact = 0;
  for (const auto& [share, level] : levels) impact += share;
  impact = std::min(1.0, impact);
  if (decide_standstill(report)) {
    report.impact = impact;
    return;
  }
  report.summary = why_unobserved(c, report);
  if (!report.summary.empty()) return;
  const double demand = report.active + report.time[Use::queued] + report.time[Use::throttled];
  if (demand <= limit::kIdleLoad * report.seconds) return decide_quiet(report);

  const auto [top_share, top_level] = levels.front();
  const int level = material_level(c, report, levels);
  const auto top =
      std::ranges::find(report.findings, level == 0 ? top_level : level, &Finding::level);
  const bool unfounded = top == report.findings.end() || top->confidence == Confidence::low;
  if (level < 3 || unfounded) report.summary = why_blind(c);
  if (!report.summary.empty()) return;

  report.state = State::classified;
  report.level = level;
  report.impact = impact;
  const double from_threshold = std::abs(impact - limit::kMaterialShare);
  report.confidence = survives(c, report, from_threshold, std::max(impact, limit::kMaterialShare));
  const auto limit_to = [&](Confidence most) {
    report.confidence = std::min(report.confidence, most);
  };
  allow_for_steal(report);
  if (level == 0) {
    limit_to(confidence_from(c.evidence.samples, limit::kAmpleSamples));
    limit_to(despite_gaps(c, report, limit::kMaterialShare));
    if (impact >= limit::kMaterialShare) limit_to(Confidence::medium);
    const bool throttled = report.time[Use::throttled] >= limit::kMaterialShare * demand;
    report.summary = "healthy, little or no time goes to synchronisation";
    if (impact >= limit::kMaterialShare) report.summary = "no cost is large enough to set a level";
    if (throttled) report.summary = "little synchronisation, but a CPU quota throttles it";
    return;
  }
  if (level != top_level) limit_to(Confidence::low);
  // Stalls come in long runs, so their share varies between traces far more than sampling explains.
  if (level < 5 && report.time[Use::level5] >= limit::kMaterialShare * report.active)
    limit_to(Confidence::medium);
  const double lead = top_share - levels[1].first;
  limit_to(survives(c, report, lead, top_share + levels[1].first));
  limit_to(despite_gaps(c, report, lead));
  limit_to(top == report.findings.end() ? Confidence::low : top->confidence);
  if (level == 1) {
    report.summary = "healthy, its atomics are not contended";
  } else {
    report.summary = top == report.findings.end() ? "many small costs" : culprit(*top);
  }
}

}  // namespace conclevel
