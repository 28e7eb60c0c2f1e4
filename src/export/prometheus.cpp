#include "conclevel/export/prometheus.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "conclevel/view/bottleneck.h"
#include "conclevel/view/escape.h"
#include "conclevel/view/words.h"

namespace conclevel {
namespace {

using Reports = std::vector<const Report*>;

// Gauges, printed a family at a time as the format demands.
class Gauges {
 public:
  void set(const std::string& name, const std::string& help, const std::string& labels,
           double value) {
    std::string& family = families_[name];
    if (family.empty()) {
      family = fmt::format("# HELP conclevel_{0} {1}\n# TYPE conclevel_{0} gauge\n", name, help);
    }
    family += fmt::format("conclevel_{}{} {:.{}g}\n", name,
                          labels.empty() ? "" : "{" + labels + "}", value, value < 1e6 ? 6 : 13);
  }

  std::string text() const {
    std::string out;
    for (const auto& [name, family] : families_) out += family;
    return out;
  }

 private:
  std::map<std::string, std::string> families_;
};

std::string metric_label(std::string_view key, std::string_view value) {
  std::string text = fmt::format("{}=\"", key);
  for (const char c : escape(value)) {
    if (c == '\\' || c == '"') text += '\\';
    text += c;
  }
  return text + '"';
}

// A way to group processes, with metrics of its own. A pid label would make a new series at every
// restart.
struct Grouping {
  const char* prefix;
  const char* noun;
  std::string (*labels)(const Report&);  // empty for a process that is left out
};

constexpr Grouping kByName{"", "name",
                           [](const Report& report) { return metric_label("comm", report.comm); }};

// Idle processes are left out, or every login and every short job would start a series.
constexpr Grouping kByService{
    "service_", "service", [](const Report& report) -> std::string {
      const auto& [unit, container] = report.service;
      if (report.state == State::idle || (unit.empty() && container.empty())) return "";
      return view::join({metric_label("comm", report.comm), metric_label("unit", unit),
                         metric_label("container", view::short_id(container))},
                        ",");
    }};

struct NamedGroup {
  std::string label;
  Reports reports;
  bool hung = false;
};

// Costliest first, but a hung process must not lose its place to busy ones.
std::vector<NamedGroup> groups_of(const Reports& reports, const Grouping& grouping) {
  std::vector<NamedGroup> groups;
  std::map<std::string, size_t> index;
  for (const Report* report : reports) {
    const std::string labels = grouping.labels(*report);
    if (labels.empty()) continue;
    const auto [entry, fresh] = index.try_emplace(labels, groups.size());
    if (fresh) groups.push_back({entry->first});
    NamedGroup& group = groups[entry->second];
    group.reports.push_back(report);
    group.hung = group.hung || report->state == State::deadlock || report->state == State::stuck;
  }
  std::stable_partition(groups.begin(), groups.end(), [](const auto& group) { return group.hung; });
  return groups;
}

void set_group_gauges(Gauges& gauges, const NamedGroup& group, const Grouping& grouping) {
  const Report* costliest = nullptr;
  std::map<std::string_view, double> states, uses, patterns, limits;
  std::optional<Speedup> gain;
  double stall = 0;
  for (const Report* report : group.reports) {
    if (costliest == nullptr && report->level) costliest = report;
    if (!gain) gain = view::gain_of(*report);
    if (report->bottleneck) ++limits[name_of(report->bottleneck->kind)];
    ++states[name_of(report->state)];
    for (size_t i = 0; i < kUses; ++i) {
      uses[name_of(static_cast<Use>(i))] +=
          view::per_second(report->time.seconds.at(i), report->seconds);
    }
    for (const Finding& finding : report->findings) {
      patterns[name_of(finding.pattern)] += view::per_second(finding.seconds, report->seconds);
    }
    if (report->longest_stall) stall = std::max(stall, report->longest_stall->seconds);
  }

  const std::string prefix = grouping.prefix;
  const std::string these = fmt::format("of this {}", grouping.noun);
  const auto set = [&](const char* name, const std::string& help, double value) {
    gauges.set(prefix + name, help, group.label, value);
  };
  if (costliest != nullptr) {
    set("level", "Level, 0 to 5, of the costliest process " + these + ".",
        costliest->level.value_or(0));
    set("impact_ratio", "Share of that process's active time lost to synchronisation.",
        costliest->impact.value_or(0));
  }
  if (gain) {
    set("speedup_ratio", "Predicted throughput without the bottleneck, over throughput now.",
        gain->expected);
  }
  if (stall > 0) set("longest_stall_seconds", "Longest wait for a lock.", stall);
  const auto set_each = [&](const char* name, const std::string& help, const char* key,
                            const auto& all) {
    for (const auto& [value, amount] : all) {
      if (amount > 0)
        gauges.set(prefix + name, help, group.label + "," + metric_label(key, value), amount);
    }
  };
  set_each("state_processes", "Processes " + these + " in each state.", "state", states);
  set_each("bottleneck_processes", "Processes " + these + " with each kind of bottleneck.", "kind",
           limits);
  set_each("thread_load", "Thread-seconds a second spent on each use.", "use", uses);
  set_each("sync_load", "Thread-seconds a second lost to each pattern.", "pattern", patterns);
}

// Returns how many groups got no series.
size_t set_grouped_gauges(Gauges& gauges, const Reports& reports, const Grouping& grouping) {
  const std::vector<NamedGroup> groups = groups_of(reports, grouping);
  const size_t kept = std::min(groups.size(), kMetricNames);
  for (size_t i = 0; i < kept; ++i) set_group_gauges(gauges, groups[i], grouping);
  return groups.size() - kept;
}

Gauges common_gauges(const Reports& reports, const Overhead& overhead, const Losses& lost,
                     double time) {
  Gauges gauges;
  gauges.set("omitted_names", "Process names beyond the limit on series.", "",
             set_grouped_gauges(gauges, reports, kByName));
  gauges.set("omitted_services", "Services beyond the limit on series.", "",
             set_grouped_gauges(gauges, reports, kByService));
  for (int level = 0; level < kLevels; ++level) {
    gauges.set("processes", "Processes at each level.",
               metric_label("level", std::to_string(level)),
               std::count_if(reports.begin(), reports.end(),
                             [&](const Report* report) { return report->level == level; }));
  }
  for (const view::LossKind& kind : view::loss_kinds()) {
    gauges.set("dropped", "Evidence dropped in the last refresh.", metric_label("kind", kind.key),
               lost.*kind.count);
  }
  gauges.set("overhead_ratio", "The tracer's own cost, as a share of CPU time.", "",
             overhead.share);
  gauges.set("refresh_timestamp_seconds", "When the last refresh ended.", "", time);
  return gauges;
}

}  // namespace

std::string to_prometheus(const Report& report) {
  return common_gauges({&report}, report.overhead, report.lost, report.started + report.seconds)
      .text();
}

std::string to_prometheus(const Overview& overview) {
  Reports reports;
  for (const ProcessView& process : overview.processes) {
    if (!process.exited) reports.push_back(&process.report);
  }
  Gauges gauges = common_gauges(reports, overview.overhead, overview.lost, overview.time);
  gauges.set("switches_per_second", "Context switches a second.", "", overview.switches_per_second);
  if (overview.futex_per_second) {
    gauges.set("futex_calls_per_second", "Futex calls a second.", "", *overview.futex_per_second);
  }
  return gauges.text();
}

}  // namespace conclevel
