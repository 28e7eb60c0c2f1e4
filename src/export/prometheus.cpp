#include "conclevel/export/prometheus.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "conclevel/view/escape.h"
#include "conclevel/view/words.h"

namespace conclevel {
namespace {

using Reports = std::vector<const Report*>;

// Gauges, printed a family at a time as the format demands.
class Gauges {
 public:
  void set(const std::string& name, const char* help, const std::string& labels, double value) {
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

// The processes of one name. A pid label would make a new series at every restart.
struct NamedGroup {
  std::string label;
  Reports reports;
  bool hung = false;
};

// Costliest first, but a hung process must not lose its place to busy ones.
std::vector<NamedGroup> group_by_name(const Reports& reports) {
  std::vector<NamedGroup> groups;
  std::map<std::string, size_t> index;
  for (const Report* report : reports) {
    const auto [entry, fresh] =
        index.try_emplace(metric_label("comm", report->comm), groups.size());
    if (fresh) groups.push_back({entry->first});
    NamedGroup& group = groups[entry->second];
    group.reports.push_back(report);
    group.hung = group.hung || report->state == State::deadlock || report->state == State::stuck;
  }
  std::stable_partition(groups.begin(), groups.end(), [](const auto& group) { return group.hung; });
  return groups;
}

void set_group_gauges(Gauges& gauges, const NamedGroup& group) {
  const Report* costliest = nullptr;
  std::map<std::string_view, double> states, uses, patterns;
  double stall = 0;
  for (const Report* report : group.reports) {
    if (costliest == nullptr && report->level) costliest = report;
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

  if (costliest != nullptr) {
    gauges.set("level", "Level, 0 to 5, of the costliest process of this name.", group.label,
               costliest->level.value_or(0));
    gauges.set("impact_ratio", "Share of that process's active time lost to synchronisation.",
               group.label, costliest->impact.value_or(0));
  }
  if (stall > 0) {
    gauges.set("longest_stall_seconds", "Longest wait for a lock.", group.label, stall);
  }
  const auto set_each = [&](const char* name, const char* help, const char* key, const auto& all) {
    for (const auto& [value, amount] : all) {
      if (amount > 0) gauges.set(name, help, group.label + "," + metric_label(key, value), amount);
    }
  };
  set_each("state_processes", "Processes of this name in each state.", "state", states);
  set_each("thread_load", "Thread-seconds a second spent on each use.", "use", uses);
  set_each("sync_load", "Thread-seconds a second lost to each pattern.", "pattern", patterns);
}

Gauges common_gauges(const Reports& reports, const Overhead& overhead, const Losses& lost,
                     double time) {
  Gauges gauges;
  const std::vector<NamedGroup> groups = group_by_name(reports);
  const size_t kept = std::min(groups.size(), kMetricNames);
  for (size_t i = 0; i < kept; ++i) set_group_gauges(gauges, groups[i]);
  gauges.set("omitted_names", "Process names beyond the limit on series.", "",
             groups.size() - kept);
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
