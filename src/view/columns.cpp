// Every column of every table: its title, widths, help, cell and order.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "conclevel/base/units.h"
#include "conclevel/view/bottleneck.h"
#include "conclevel/view/charts.h"
#include "conclevel/view/table.h"
#include "conclevel/view/words.h"

namespace conclevel::view {
namespace {

SortKey largest_first(double number) {
  return {-number, ""};
}

Line level_cell(State state, std::optional<int> level, const Style& style) {
  const Hue hue = hue_of(state, level);
  const bool roomy = style.width >= 12;
  if (level) {
    Line line(style, fmt::format(" {} ", *level), {hue, true, style.colour});
    return roomy ? line.add(" ").add(level_name(*level), {hue}) : line;
  }
  if (state == State::deadlock) return {style, roomy ? "deadlock" : "dlock", {hue, true}};
  if (state == State::stuck) return {style, "stuck", {hue, true}};
  if (state == State::idle) return {style, "idle", kDim};
  return {style, roomy ? "cannot tell" : " ?", kDim};
}

double severity(const Report& report) {
  if (report.state == State::deadlock || report.state == State::stuck) return kLevels;
  return report.level.value_or(report.state == State::idle ? -2 : -1);
}

Line share_cell(std::optional<double> share, const Style& style) {
  return share ? Line(style, human_share(*share)) : Line(style, "-", kDim);
}

// A figure, dimmed if it rounds to nothing.
Line figure_cell(const std::string& figure, const Style& style) {
  return {style, figure, figure.find_first_of("123456789") == std::string::npos ? kDim : Ink{}};
}

Line seconds_cell(double seconds, const Style& style) {
  return seconds > 0 ? Line(style, human_duration(seconds)) : Line(style, "0", kDim);
}

double lost_threads(const ProcessView& process) {
  return per_second(process.report.time.lost(), process.report.seconds);
}

double cpu_percent(const ProcessView& process) {
  return 100 * per_second(process.report.cpu, process.report.seconds);
}

double switch_rate(const ProcessView& process) {
  const Events& events = process.report.events;
  return per_second(
      events.voluntary_switches.total.value_or(0) + events.involuntary_switches.total.value_or(0),
      process.report.seconds);
}

Line culprit_cell(const ProcessView& process, const Style& style) {
  Line line(style, process.exited ? "(exited) " : "", kDim);
  if (const Finding* finding = culprit_of(process.report)) {
    const Ink ink{level_hue(finding->level)};
    const Line object(style, shorten_names(finding->object.name));
    const Line pattern = Line(style, name_of(finding->pattern), ink).add(" ");
    // In a narrow column the object's name is worth more than the pattern.
    const bool room =
        style.width >= 32 || line.width() + pattern.width() + object.width() <= style.width;
    if (room) line.add(pattern);
    line.add(object);
  } else if (const auto& limit = process.report.bottleneck; limit && limit->speedup) {
    line.add(bottleneck_name(process.report));
  }
  return line;
}

Line gain_cell(std::optional<Speedup> gain, const Style& style) {
  if (!gain) return {style, "-", kDim};
  return {style, gain->expected < 999.5 ? times_words(gain->expected) : ">1k",
          gain->expected < kWorthwhileGain ? kDim : kBold};
}

// Without ".service", which nearly all units have.
std::string service_name(const Service& service) {
  if (!service.container.empty()) return short_id(service.container);
  return service.unit.substr(0, service.unit.rfind(".service"));
}

std::string first_site(const Finding& finding) {
  return finding.sites.empty() ? "" : brief(finding.sites.front());
}

using P = const ProcessView&;
using F = const Finding&;
using T = const ThreadRow&;
using S = const Style&;

constexpr Column<ProcessView> kProcessColumns[]{
    {{"PID", Heading::number, 7, 7, 0, "the process id"},
     [](P p, S s) { return Line(s, std::to_string(p.report.pid)); },
     [](P p) {
       return SortKey{p.report.pid, ""};
     }},
    {{"NAME", Heading::text, 15, 15, 0, "the process's name"},
     [](P p, S s) { return Line(s, p.report.comm, severity(p.report) < 0 ? Ink{} : kBold); },
     [](P p) {
       return SortKey{0, p.report.comm};
     }},
    {{"LEVEL", Heading::text, 5, 22, 0, "0 to 5, idle, stuck, dlock (deadlock) or ? (cannot tell)"},
     [](P p, S s) { return level_cell(p.report.state, p.report.level, s); },
     [](P p) { return largest_first(severity(p.report)); }},
    {{"IMPACT", Heading::number, 6, 6, 0, "the share of active time that synchronisation takes"},
     [](P p, S s) { return share_cell(p.report.impact, s); },
     [](P p) { return largest_first(p.report.impact.value_or(-1)); }},
    {{"LOST", Heading::number, 4, 4, 0, "thread-seconds that synchronisation takes each second"},
     [](P p, S s) {
       const double lost = lost_threads(p);
       return figure_cell(lost < 9.995 ? fmt::format("{:.2f}", lost) : human_count(lost), s);
     },
     [](P p) { return largest_first(lost_threads(p)); }},
    {{"GAIN", Heading::number, 4, 4, 0,
      "the predicted throughput without the bottleneck, over now"},
     [](P p, S s) { return gain_cell(gain_of(p.report), s); },
     [](P p) { return largest_first(gain_of(p.report).value_or(Speedup{0}).expected); }},
    {{"CPU%", Heading::number, 5, 5, 95, "CPU time; 100 is one CPU"},
     [](P p, S s) { return figure_cell(fmt::format("{:.0f}", cpu_percent(p)), s); },
     [](P p) { return largest_first(cpu_percent(p)); }},
    {{"CSW/S", Heading::number, 5, 5, 100, "context switches a second"},
     [](P p, S s) { return figure_cell(human_count(switch_rate(p)), s); },
     [](P p) { return largest_first(switch_rate(p)); }},
    {{"SERVICE", Heading::text, 16, 20, 115, "its container, or else its systemd unit"},
     [](P p, S s) {
       const std::string name = service_name(p.report.service);
       return name.empty() ? Line(s, "-", kDim) : Line(s, name);
     },
     [](P p) {
       const std::string name = service_name(p.report.service);
       return SortKey{name.empty() ? 1 : 0, name};
     }},
    {{"TIME", Heading::picture, 8, 16, 70, "where active time goes"},
     [](P p, S s) { return p.report.impact ? stacked_bar(p.report.time, s.width, s) : Line(s); },
     [](P p) { return largest_first(per_second(p.report.active, p.report.seconds)); }},
    {{"TREND", Heading::picture, 6, 12, 85, "the level at each recent refresh, the newest last"},
     [](P p, S s) {
       const bool any = std::any_of(p.history.begin(), p.history.end(),
                                    [](std::optional<int> level) { return level.has_value(); });
       return any ? sparkline(p.history, s.width, s) : Line(s);
     },
     [](P p) {
       return largest_first(std::accumulate(
           p.history.begin(), p.history.end(), 0,
           [](int sum, std::optional<int> level) { return sum + level.value_or(0); }));
     }},
    {{"CULPRIT", Heading::text, 0, 0, 0,
      "the pattern and the object behind the level, or the bottleneck"},
     culprit_cell,
     [](P p) {
       const Finding* finding = culprit_of(p.report);
       return finding != nullptr ? SortKey{0, std::string(name_of(finding->pattern))}
                                 : SortKey{1, ""};
     }},
};

constexpr Column<Finding> kFindingColumns[]{
    {{"SHARE", Heading::number, 7, 7, 0, "of the process's active time"},
     [](F f, S s) { return share_cell(f.share, s); },
     [](F f) { return largest_first(f.share); }},
    {{"LEVEL", Heading::text, 5, 22, 0, "what its operations pay"},
     [](F f, S s) { return level_cell(State::classified, f.level, s); },
     [](F f) { return largest_first(f.level); }},
    {{"PATTERN", Heading::text, 18, 18, 0, "the kind of problem"},
     [](F f, S s) { return Line(s, name_of(f.pattern), {level_hue(f.level)}); },
     [](F f) {
       return SortKey{0, std::string(name_of(f.pattern))};
     }},
    {{"OBJECT", Heading::text, 21, 34, 0, "the lock, cache line or hand-off"},
     [](F f, S s) { return Line(s, shorten_names(f.object.name), kBold); },
     [](F f) {
       return SortKey{0, f.object.name};
     }},
    {{"SITE", Heading::text, 0, 0, 0, "where the time is paid"},
     [](F f, S s) {
       // The source line is worth more than the function's name.
       Line line(s, first_site(f));
       return line.width() <= s.width ? line : Line(s, location(f.sites.front()));
     },
     [](F f) {
       return SortKey{0, first_site(f)};
     }},
};

constexpr Column<ThreadRow> kThreadColumns[]{
    {{"TID", Heading::number, 7, 7, 0, "the thread id; * stands for the short-lived threads"},
     [](T t, S s) { return Line(s, t.tid == 0 ? "*" : std::to_string(t.tid)); },
     [](T t) {
       return SortKey{t.tid, ""};
     }},
    {{"NAME", Heading::text, 15, 24, 0, "the thread's name"},
     [](T t, S s) { return Line(s, t.name); },
     [](T t) {
       return SortKey{0, t.name};
     }},
    {{"LEVEL", Heading::text, 5, 22, 0, "the thread's own level"},
     [](T t, S s) {
       return t.level ? level_cell(State::classified, t.level, s) : Line(s, " -", kDim);
     },
     [](T t) { return largest_first(t.level.value_or(-1)); }},
    {{"LOST", Heading::number, 7, 7, 0, "time that synchronisation took"},
     [](T t, S s) { return seconds_cell(t.time.lost(), s); },
     [](T t) { return largest_first(t.time.lost()); }},
    {{"CPU", Heading::number, 7, 7, 0, "CPU time"},
     [](T t, S s) { return seconds_cell(t.cpu, s); },
     [](T t) { return largest_first(t.cpu); }},
    {{"SLEEPS", Heading::number, 6, 6, 70, "voluntary switches"},
     [](T t, S s) { return figure_cell(human_count(t.voluntary_switches), s); },
     [](T t) { return largest_first(t.voluntary_switches); }},
    {{"FORCED", Heading::number, 6, 6, 90, "involuntary switches, with yields that switched"},
     [](T t, S s) { return figure_cell(human_count(t.involuntary_switches), s); },
     [](T t) { return largest_first(t.involuntary_switches); }},
    {{"TIME", Heading::picture, 10, 20, 104, "where active time goes"},
     [](T t, S s) { return t.level ? stacked_bar(t.time, s.width, s) : Line(s); },
     [](T t) { return largest_first(t.cpu + t.time.lost()); }},
    {{"MOSTLY", Heading::text, 0, 0, 0, "the largest use of its time"},
     [](T t, S s) { return Line(s, label_of(t.main_use), {hue_of(t.main_use)}); },
     [](T t) {
       return SortKey{static_cast<double>(t.main_use), ""};
     }},
};

}  // namespace

std::span<const Column<ProcessView>> process_columns() {
  return kProcessColumns;
}

std::span<const Column<Finding>> finding_columns() {
  return kFindingColumns;
}

std::span<const Column<ThreadRow>> thread_columns() {
  return kThreadColumns;
}

}  // namespace conclevel::view
