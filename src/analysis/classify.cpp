#include "src/analysis/classify.h"

#include <cmath>

#include "src/analysis/explain/explain.h"
#include "src/analysis/graph/wait_graph.h"

namespace conclevel {
namespace {

// Smaller findings are within the sampling error of nothing.
constexpr double kListedShare = 0.005;
constexpr size_t kListedFindings = 20;

Events events_of(const Evidence& evidence) {
  const auto exact = [](double total) { return EventCount{total, false}; };
  const bool undecoded =
      std::ranges::any_of(evidence.processes, [](const auto& one) { return one.second.is_32bit; });
  const auto windowed = [&](double total) {
    if (evidence.seconds_with_calls == 0 || undecoded) return EventCount{};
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

// What was measured, before any judgement.
Report report_of(const Observed& seen, Pid pid) {
  const Evidence& evidence = seen.evidence;
  Report report{.version = seen.info.version,
                .host = seen.info.host,
                .started = seen.info.started + evidence.start,
                .seconds = evidence.seconds,
                .pid = pid,
                .cpu = seen.cpu,
                .stolen_share = stolen_share(evidence),
                .events = events_of(evidence),
                .counters = evidence.counters,
                .overhead = overhead_of(evidence, seen.info),
                .lost = evidence.lost,
                .calibrated = seen.info.costs.calibrated};
  for (const auto& [member, process] : evidence.processes) report.pids.push_back(member);
  if (report.pid == 0 && !report.pids.empty()) report.pid = report.pids.front();
  if (const auto own = evidence.processes.find(report.pid); own != evidence.processes.end()) {
    report.comm = own->second.name;
    report.service = own->second.service;
  }
  double kernel_samples = 0;
  for (const auto& [tid, thread] : evidence.threads) kernel_samples += thread.kernel_samples;
  if (evidence.samples >= limit::kFewestSamples)
    report.kernel_share = kernel_samples / evidence.samples;
  return report;
}

bool is_worth_listing(const Claim& claim, size_t index, double active) {
  const Pattern pattern = claim.proposal.pattern;
  const bool fatal = pattern == Pattern::deadlock || pattern == Pattern::stuck_lock;
  return fatal || (claim.seconds >= kListedShare * active && index < kListedFindings);
}

void explain(Conclusions all, Report& report) {
  const std::vector<Claim>& claims = all.attribution.claims;
  std::vector<std::string> names(claims.size(), "a lock");
  for (size_t index = 0; index < claims.size(); ++index) {
    const bool limits = all.limiter && all.limiter->claim == index;
    all.finding_of.emplace_back();
    if (!limits && !is_worth_listing(claims[index], index, report.active)) continue;
    all.finding_of.back() = report.findings.size();
    report.findings.push_back(explain_claim(
        all.seen, claims[index], std::min(1.0, ratio(claims[index].seconds, report.active)),
        all.gains[index]));
    names[index] = report.findings.back().object.name;
  }
  report.summary = summarise(all, report);
  report.longest_stall = longest_stall(all, report);
  report.waiting = list_waits(all);
  if (all.limiter) report.bottleneck = explain_limiter(all, report);
  report.graph = draw_graph(all.seen, all.attribution, all.load, all.limiter, names);
  report.evidence = evidence_of_whole(all, report);
  report.notes = notes_on(all, report);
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

Report classify_briefly(const Evidence& evidence, const TraceInfo& info) {
  const Observed seen(evidence, info);
  const Attribution attribution = arbitrate(seen, kRules);
  TimeAccount account = split_time(seen, attribution);
  const Verdict verdict = decide(seen, attribution, account);
  Report report{.seconds = evidence.seconds,
                .state = verdict.state,
                .level = verdict.level,
                .impact = verdict.impact,
                .confidence = verdict.confidence,
                .threads = std::move(account.threads)};
  if (verdict.claim) {
    report.findings.push_back(explain_claim(seen, attribution.claims[*verdict.claim], 0));
    report.summary = culprit_phrase(report.findings.front());
  }
  return report;
}

Report classify(const Evidence& evidence, const TraceInfo& info, Pid pid,
                std::span<const Rule> rules) {
  const Observed seen(evidence, info);
  const Attribution attribution = arbitrate(seen, rules);
  TimeAccount account = split_time(seen, attribution);
  const Verdict verdict = decide(seen, attribution, account);

  const Load load(seen, attribution);
  std::vector<std::optional<Gain>> gains(attribution.claims.size());
  for (size_t index = 0; index < gains.size(); ++index) {
    const Claim& claim = attribution.claims[index];
    if (is_worth_listing(claim, index, account.whole.active()))
      gains[index] = gain_of(seen, attribution, load, claim);
  }
  const std::optional<Limiter> limiter = find_limiter(seen, attribution, verdict, load, gains);

  Report report = report_of(seen, pid);
  report.state = verdict.state;
  report.level = verdict.level;
  report.impact = verdict.impact;
  report.confidence = verdict.confidence;
  report.time = account.whole;
  report.active = account.whole.active();
  report.threads = std::move(account.threads);
  explain({seen, attribution, verdict, load, gains, limiter}, report);
  return report;
}

}  // namespace conclevel
