#include "src/analysis/judge.h"

#include <cmath>

#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

Events events_of(const Evidence& evidence) {
  const auto exact = [](double total) { return EventCount{total, false}; };
  const auto windowed = [&](double total) {
    if (evidence.seconds_with_calls == 0 || evidence.narrow) return EventCount{};
    return EventCount{std::round(total * (evidence.seconds / evidence.seconds_with_calls)),
                      evidence.calls_estimated || evidence.lost.calls > 0};
  };
  double voluntary = 0;
  double involuntary = 0;
  for (const auto& [tid, thread] : evidence.threads) {
    voluntary += thread.voluntary;
    involuntary += thread.involuntary;
  }
  const TaskEvents& tasks = evidence.events;
  return {windowed(evidence.futex_waits),
          windowed(evidence.futex_wakes),
          windowed(evidence.yields),
          exact(voluntary),
          exact(involuntary),
          exact(tasks.forks),
          exact(tasks.exits),
          exact(tasks.execs),
          exact(tasks.renames)};
}

}  // namespace

Overhead overhead_of(const Evidence& evidence, const TraceInfo& info) {
  return {.share = ratio(evidence.own_cpu + evidence.probe_cpu, evidence.seconds * info.cpus),
          .own_cpu = evidence.own_cpu,
          .probe_cpu = evidence.probe_cpu,
          .call_coverage = std::min(1.0, ratio(evidence.call_window, evidence.seconds)),
          .switch_coverage = std::min(1.0, ratio(evidence.switch_window, evidence.seconds)),
          .samples = to_count(evidence.samples)};
}

Report judge(const Evidence& evidence, const TraceInfo& info, Pid pid) {
  Report report{.version = info.version,
                .host = info.host,
                .started = info.started + evidence.start,
                .seconds = evidence.seconds,
                .pid = pid,
                .events = events_of(evidence),
                .counters = evidence.counters,
                .overhead = overhead_of(evidence, info),
                .lost = evidence.lost,
                .calibrated = info.costs.calibrated};
  const double wanted = evidence.machine_busy + evidence.machine_stolen;
  if (wanted >= limit::kMeasurableCpu) report.stolen_share = evidence.machine_stolen / wanted;
  for (const auto& [member, name] : evidence.processes) report.pids.push_back(member);
  if (report.pid == 0 && !report.pids.empty()) report.pid = report.pids.front();
  if (evidence.processes.contains(report.pid)) report.comm = evidence.processes.at(report.pid);

  Case c(evidence, info);
  for (const auto detect : kDetectors) detect(c);
  std::ranges::stable_sort(c.claims, std::greater{},
                           [](const Claim& claim) { return claim.finding.seconds; });
  settle_accounts(c, report);
  decide(c, report);
  comment(c, report);
  return report;
}

}  // namespace conclevel
