// All JSON is written here, because the library is slow to compile.
#include "conclevel/view/json.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "conclevel/view/diff.h"
#include "conclevel/view/escape.h"
#include "conclevel/view/words.h"
#include "src/view/matching.h"

namespace conclevel {
namespace {

using Json = nlohmann::ordered_json;

// Escaped like any other output: `jq -r` would undo JSON's own escapes.
Json json_of(const std::string& text) {
  return escape(text);
}

// Six digits are more than was measured.
Json json_of(double number) {
  const std::string digits = fmt::format("{:.6g}", number);
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

Json json_of(int number) {
  return number;
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : json_of(text);
}

template <typename Number>
Json nonzero_or_null(Number number) {
  return number == 0 ? Json() : Json(number);
}

// A string, since readers that keep numbers as doubles would round an address.
Json hex(Address address) {
  return fmt::format("{:#x}", address);
}

Json json_of(const Frame& frame);
Json json_of(const WeightedStack& stack);
Json json_of(const WaitStats& waits);
Json json_of(const LineUse& use);
Json json_of(const CycleStep& step);
Json json_of(const Finding& finding);
Json json_of(const ThreadRow& thread);
Json json_of(const Stall& stall);
Json json_of(const Phase& phase);
Json json_of(const HardwareCounters& counters);

template <typename T>
Json json_of(const std::optional<T>& value) {
  return value ? json_of(*value) : Json();
}

template <typename T>
Json json_of(const std::vector<T>& values) {
  Json list = Json::array();
  for (const T& value : values) list.push_back(json_of(value));
  return list;
}

Json json_of(const Frame& frame) {
  return {{"function", text_or_null(frame.function)},
          {"file", text_or_null(frame.file)},
          {"line", nonzero_or_null(frame.line)},
          {"module", text_or_null(frame.module)},
          {"offset", hex(frame.offset)},
          {"library", frame.library}};
}

Json site_or_null(const Frame& site) {
  return is_known(site) ? json_of(site) : Json();
}

Json json_of(const Object& object) {
  return {{"name", json_of(object.name)},
          {"address", object.address ? hex(*object.address) : Json()},
          {"region", text_or_null(object.region)}};
}

Json json_of(const WeightedStack& stack) {
  return {{"share", json_of(stack.share)}, {"frames", json_of(stack.frames)}};
}

Json json_of(const WaitStats& waits) {
  Json histogram = Json::array();
  for (size_t i = 0; i < kWaitBuckets; ++i) {
    if (waits.histogram.at(i) <= 0) continue;
    histogram.push_back(
        {{"from_seconds", json_of(i == 0 ? 0 : wait_bucket_end(i - 1))},
         {"to_seconds", i + 1 < kWaitBuckets ? json_of(wait_bucket_end(i)) : Json()},
         {"count", json_of(waits.histogram.at(i))}});
  }
  return {{"count", std::llround(waits.waits)},
          {"slept_share", json_of(waits.slept_share)},
          {"woken_per_wake", json_of(waits.woken_per_wake)},
          {"p50_seconds", json_of(waits.p50)},
          {"p99_seconds", json_of(waits.p99)},
          {"max_seconds", json_of(waits.max)},
          {"histogram", histogram}};
}

Json json_of(const LineUse& use) {
  return {{"offset", use.offset},
          {"size", use.size},
          {"member", text_or_null(use.member)},
          {"tid", use.tid},
          {"writes", use.writes},
          {"site", site_or_null(use.site)},
          {"share", json_of(use.share)}};
}

Json json_of(const CycleStep& step) {
  return {{"tid", step.tid},
          {"thread", json_of(step.thread)},
          {"lock", json_of(step.lock)},
          {"holder", nonzero_or_null(step.holder)},
          {"site", site_or_null(step.site)}};
}

Json json_of(const Finding& finding) {
  return {{"level", finding.level},
          {"pattern", name_of(finding.pattern)},
          {"share", json_of(finding.share)},
          {"seconds", json_of(finding.seconds)},
          {"confidence", name_of(finding.confidence)},
          {"object", json_of(finding.object)},
          {"sites", json_of(finding.sites)},
          {"holder_sites", json_of(finding.holder_sites)},
          {"blocking_sites", json_of(finding.blocking_sites)},
          {"evidence", json_of(finding.evidence)},
          {"advice", json_of(finding.advice)},
          {"reachable_level", json_of(finding.reachable_level)},
          {"threads", json_of(finding.threads)},
          {"holders", json_of(finding.holders)},
          {"operations_per_second", json_of(finding.operations_per_second)},
          {"waits", json_of(finding.waits)},
          {"line_map", json_of(finding.line_map)},
          {"cycle", json_of(finding.cycle)},
          {"stacks", json_of(finding.stacks)},
          {"holder_stacks", json_of(finding.holder_stacks)}};
}

Json json_of(const TimeSplit& time) {
  Json uses;
  for (size_t i = 0; i < kUses; ++i) {
    uses[std::string(name_of(static_cast<Use>(i)))] = json_of(time.seconds.at(i));
  }
  return uses;
}

Json json_of(const ThreadRow& thread) {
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

Json json_of(const Events& events) {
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

Json json_of(const Stall& stall) {
  return {{"seconds", json_of(stall.seconds)},
          {"tid", nonzero_or_null(stall.tid)},
          {"object", json_of(stall.object)},
          {"site", json_of(stall.site)}};
}

Json json_of(const Phase& phase) {
  const bool measured = phase.state != State::idle && phase.state != State::inconclusive;
  return {{"start_seconds", json_of(phase.start)},
          {"seconds", json_of(phase.seconds)},
          {"state", name_of(phase.state)},
          {"level", json_of(phase.level)},
          {"impact", measured ? json_of(phase.impact) : Json()},
          {"culprit", text_or_null(phase.culprit)}};
}

Json json_of(const HardwareCounters& counters) {
  return {{"cycles", counters.cycles},
          {"instructions", counters.instructions},
          {"l1d_loads", nonzero_or_null(counters.l1d_loads)},
          {"l1d_misses", counters.l1d_loads == 0 ? Json() : Json(counters.l1d_misses)}};
}

Json json_of(const Overhead& overhead) {
  return {{"share", json_of(overhead.share)},
          {"own_cpu_seconds", json_of(overhead.own_cpu)},
          {"probe_cpu_seconds", json_of(overhead.probe_cpu)},
          {"call_coverage", json_of(overhead.call_coverage)},
          {"switch_coverage", json_of(overhead.switch_coverage)},
          {"samples", overhead.samples}};
}

Json json_of(const Losses& lost) {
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
          {"summary", json_of(report.summary)}};
}

Json report_json(const Report& report) {
  Json json = verdict_json(report);
  json["evidence"] = json_of(report.evidence);
  json["pids"] = json_of(report.pids);
  json["active_seconds"] = json_of(report.active);
  json["cpu_seconds"] = json_of(report.cpu);
  json["kernel_share"] = json_of(report.kernel_share);
  json["stolen_share"] = json_of(report.stolen_share);
  json["time"] = json_of(report.time);
  json["events"] = json_of(report.events);
  json["longest_stall"] = json_of(report.longest_stall);
  json["phases"] = json_of(report.phases);
  json["findings"] = json_of(report.findings);
  json["threads"] = json_of(report.threads);
  json["counters"] = json_of(report.counters);
  json["overhead"] = json_of(report.overhead);
  json["lost"] = json_of(report.lost);
  json["calibrated"] = text_or_null(report.calibrated);
  json["notes"] = json_of(report.notes);
  return json;
}

}  // namespace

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

std::string diff_json(const Report& before, const Report& after) {
  const auto singles = [](const std::vector<const Finding*>& findings) {
    Json list = Json::array();
    for (const Finding* finding : findings) list.push_back(json_of(*finding));
    return list;
  };
  const auto pairs = [](const std::vector<view::Matching::Pair>& findings) {
    Json list = Json::array();
    for (const auto& [was, is] : findings) {
      list.push_back({{"before", json_of(*was)}, {"after", json_of(*is)}});
    }
    return list;
  };
  const view::Matching matching = view::match_findings(before, after);
  const Json json{
      {"schema", kJsonSchema},
      {"before", verdict_json(before)},
      {"after", verdict_json(after)},
      {"level_change", before.level && after.level ? Json(*after.level - *before.level) : Json()},
      {"impact_change",
       before.impact && after.impact ? json_of(*after.impact - *before.impact) : Json()},
      {"gone", singles(matching.gone)},
      {"new", singles(matching.added)},
      {"changed", pairs(matching.changed)},
      {"unchanged", pairs(matching.unchanged)}};
  return json.dump(2) + '\n';
}

}  // namespace conclevel
