#include <cmath>

#include "conclevel/export/json.h"
#include "conclevel/view/words.h"
#include "src/export/json/values.h"

namespace conclevel {

// Static, since the templates of values.h would not find them in an unnamed namespace.
static Json json_of(const TimeSplit& time) {
  Json uses;
  for (size_t i = 0; i < kUses; ++i) {
    uses[std::string(name_of(static_cast<Use>(i)))] = json_of(time.seconds.at(i));
  }
  return uses;
}

static Json json_of(const ThreadRow& thread) {
  return {{"pid", thread.pid},
          {"tid", thread.tid},
          {"name", json_of(thread.name)},
          {"level", json_of(thread.level)},
          {"main_use", name_of(thread.main_use)},
          {"cpu_seconds", json_of(thread.cpu)},
          {"time", json_of(thread.time)},
          {"voluntary_switches", thread.voluntary_switches},
          {"involuntary_switches", thread.involuntary_switches}};
}

static Json json_of(const Events& events) {
  Json totals;
  Json estimated = Json::array();
  for (const view::EventKind& kind : view::event_kinds()) {
    const EventCount& count = events.*kind.count;
    totals[kind.key] = count.total ? Json(std::llround(*count.total)) : Json();
    if (count.total && count.estimated) estimated.push_back(kind.key);
  }
  totals["estimated"] = estimated;
  return totals;
}

static Json json_of(const Stall& stall) {
  return {{"seconds", json_of(stall.seconds)},
          {"tid", nonzero_or_null(stall.tid)},
          {"object", json_of(stall.object)},
          {"site", json_of(stall.site)}};
}

static Json json_of(const Phase& phase) {
  const bool measured = phase.state != State::idle && phase.state != State::inconclusive;
  return {{"start_seconds", json_of(phase.start)},
          {"seconds", json_of(phase.seconds)},
          {"state", name_of(phase.state)},
          {"level", json_of(phase.level)},
          {"impact", measured ? json_of(phase.impact) : Json()},
          {"culprit", text_or_null(phase.culprit)}};
}

static Json json_of(const HardwareCounters& counters) {
  return {{"cycles", counters.cycles},
          {"instructions", counters.instructions},
          {"l1d_loads", nonzero_or_null(counters.l1d_loads)},
          {"l1d_misses", counters.l1d_loads == 0 ? Json() : Json(counters.l1d_misses)}};
}

static Json json_of(const Overhead& overhead) {
  return {{"share", json_of(overhead.share)},
          {"own_cpu_seconds", json_of(overhead.own_cpu)},
          {"probe_cpu_seconds", json_of(overhead.probe_cpu)},
          {"call_coverage", json_of(overhead.call_coverage)},
          {"switch_coverage", json_of(overhead.switch_coverage)},
          {"samples", overhead.samples}};
}

static Json json_of(const Losses& lost) {
  Json kinds;
  for (const view::LossKind& kind : view::loss_kinds()) kinds[kind.key] = lost.*kind.count;
  return kinds;
}

Json verdict_json(const Report& report) {
  return {{"schema", kJsonSchema},
          {"version", json_of(report.version)},
          {"host", json_of(report.host)},
          {"started", view::rfc3339(report.started)},
          {"seconds", json_of(report.seconds)},
          {"pid", report.pid},
          {"comm", json_of(report.comm)},
          {"state", name_of(report.state)},
          {"level", json_of(report.level)},
          {"impact", json_of(report.impact)},
          {"confidence", name_of(report.confidence)},
          {"summary", json_of(report.summary)},
          {"bottleneck", json_of(report.bottleneck)}};
}

static Json report_json(const Report& report) {
  Json json = verdict_json(report);
  json["evidence"] = json_of(report.evidence);
  json["pids"] = json_of(report.pids);
  json["unit"] = text_or_null(report.service.unit);
  json["container"] = text_or_null(report.service.container);
  json["active_seconds"] = json_of(report.active);
  json["cpu_seconds"] = json_of(report.cpu);
  json["kernel_share"] = json_of(report.kernel_share);
  json["stolen_share"] = json_of(report.stolen_share);
  json["time"] = json_of(report.time);
  json["events"] = json_of(report.events);
  json["longest_stall"] = json_of(report.longest_stall);
  json["phases"] = json_of(report.phases);
  json["findings"] = json_of(report.findings);
  json["waiting"] = json_of(report.waiting);
  json["graph"] = json_of(report.graph);
  json["threads"] = json_of(report.threads);
  json["counters"] = json_of(report.counters);
  json["overhead"] = json_of(report.overhead);
  json["lost"] = json_of(report.lost);
  json["calibrated"] = text_or_null(report.calibrated);
  json["notes"] = json_of(report.notes);
  return json;
}

std::string to_json(const Report& report) {
  return report_json(report).dump(2) + '\n';
}

std::string to_json_lines(const Overview& overview) {
  std::string out;
  for (const ProcessView& process : overview.processes) {
    Json json = report_json(process.report);
    json["refresh"] = overview.number;
    json["exited"] = process.exited;
    out += json.dump() + '\n';
  }
  return out;
}

}  // namespace conclevel
