// Where thread time went: in all, and step by step. A use's JSON name is the class of its colour.
#include <algorithm>
#include <cmath>

#include "conclevel/base/units.h"
#include "conclevel/view/words.h"
#include "src/export/html/parts.h"

namespace conclevel::html {
namespace {

// Costliest first, and idle last.
constexpr std::array<Use, kUses> kDrawnUses{
    Use::level5, Use::level4, Use::level3,       Use::level2, Use::level1,
    Use::work,   Use::kernel, Use::polling,      Use::queued, Use::throttled,
    Use::io,     Use::sleep,  Use::unclassified, Use::idle};
constexpr double kLeastDrawn = 0.002;

Markup legend_entry(Use use, const std::string& amount) {
  return tag(R"(<li class="{}">{} <b>{}</b></li>)", name_of(use), view::label_of(use), amount);
}

// Shares are of the uses that are in the bar.
Markup uses_bar(const char* title, const TimeSplit& time, bool active) {
  const double total = active ? time.active() : time.total() - time.active();
  if (!(total > 1e-3)) return {};
  Markup bar;
  Markup legend;
  for (const Use use : kDrawnUses) {
    const double share = time[use] / total;
    if (view::is_active(use) != active || share < kLeastDrawn) continue;
    bar += tag(R"(<i class="{}" style="flex:{}" title="{}"></i>)", name_of(use), 100 * share,
               view::label_of(use));
    legend += legend_entry(use, active ? human_share(share) : human_duration(time[use]));
  }
  return tag(
      R"(<h3>{} <small>{}</small></h3><div class="bar{}">{}</div><ul class="legend">{}</ul>)",
      title, human_duration(total), active ? "" : " thin", bar, legend);
}

// The mean number of threads in each use, at each step.
std::vector<TimeSplit> thread_counts(const Timeline::Row& row, const std::vector<double>& ends) {
  std::vector<TimeSplit> steps = row.steps;
  steps.resize(ends.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    const double length = ends[i] - (i == 0 ? 0 : ends[i - 1]);
    for (double& amount : steps[i].seconds) amount = view::per_second(amount, length);
  }
  return steps;
}

// Each use is an area from the floor to its own top, behind the one before it.
Markup timeline_strip(const std::vector<TimeSplit>& steps, const std::vector<double>& ends,
                      double height, TimeSplit& drawn) {
  Markup areas;
  std::vector<double> tops(steps.size());
  for (const Use use : kDrawnUses) {
    std::string outline = "M0 100";
    double tallest = 0;
    for (size_t i = 0; i < steps.size(); ++i) {
      tops[i] += steps[i][use];
      tallest = std::max(tallest, steps[i][use]);
      outline += fmt::format("V{:.0f}H{:.1f}", 100 - percent(tops[i], height),
                             10 * percent(ends[i], ends.back()));
    }
    if (percent(tallest, height) < 1) continue;
    drawn[use] += tallest;
    areas = tag(R"(<path class="{}" d="{}V100Z"><title>{}</title></path>{})", name_of(use), outline,
                view::label_of(use), areas);
  }
  return tag(R"(<svg viewBox="0 0 1000 100" preserveAspectRatio="none" role="img">{}</svg>)",
             areas);
}

Markup timeline_row(const Timeline::Row& row, const std::vector<double>& ends, TimeSplit& drawn) {
  const std::vector<TimeSplit> steps = thread_counts(row, ends);
  double threads = 0;
  double not_idle = 0;
  for (const TimeSplit& step : steps) {
    threads = std::max(threads, step.total());
    not_idle = std::max(not_idle, step.total() - step[Use::idle]);
  }
  threads = std::max(threads, 1.0);
  // The work of a few threads in a large idle pool would be too thin to see.
  const bool magnified = threads > 10 && not_idle > 0 && not_idle < threads / 10;
  const double height = magnified ? std::ceil(not_idle) : threads;
  return tag(R"(<div class="name"><b>{}</b> <small>{}{}</small></div>{})", row.name,
             counted(threads, "thread"), magnified ? fmt::format(", cut off at {}", height) : "",
             timeline_strip(steps, ends, height, drawn));
}

bool is_idle_throughout(const Timeline::Row& row) {
  return std::ranges::all_of(row.steps, [](const TimeSplit& step) {
    return step[Use::idle] >= (1 - kLeastDrawn) * step.total();
  });
}

Markup phases_row(const Report& report, double end) {
  Markup phases;
  for (const Phase& phase : report.phases) {
    const std::string title = view::state_title(phase.state, phase.level);
    phases += tag(R"(<span class="{}" style="left:{}%;width:{}%" title="{}">{}</span>)",
                  hue_class(phase.state, phase.level), percent(phase.start, end),
                  percent(phase.seconds, end), view::join({title, phase.culprit}, ": "), title);
  }
  if (phases.empty()) return {};
  return tag(R"(<div class="name"><b>verdict</b></div><div class="phases">{}</div>)", phases);
}

}  // namespace

Markup time_bar(const Report& report) {
  return tag("{}{}", report.impact ? uses_bar("Active time", report.time, true) : Markup(),
             uses_bar("Waits that never raise the level", report.time, false));
}

Markup timeline_chart(const Report& report) {
  const Timeline& timeline = report.timeline;
  if (timeline.ends.empty() || timeline.rows.empty()) return {};
  const double end = timeline.ends.back();
  Markup rows = phases_row(report, end);
  TimeSplit drawn;
  std::vector<std::string> idle;
  for (const Timeline::Row& row : timeline.rows) {
    if (&row != timeline.rows.data() && is_idle_throughout(row)) {
      idle.push_back(row.name);
    } else {
      rows += timeline_row(row, timeline.ends, drawn);
    }
  }
  Markup legend;
  for (const Use use : kDrawnUses) {
    if (drawn[use] > 0) legend += legend_entry(use, "");
  }
  return tag(
      R"(<div class="timeline">{}<div class="axis"><span>0</span><span>{}</span><span>{}</span></div></div><ul class="legend">{}</ul>{})",
      rows, human_duration(end / 2), human_duration(end), legend,
      idle.empty() ? Markup()
                   : tag(R"(<p class="hint">Idle throughout: {}.</p>)", view::join(idle, ", ")));
}

}  // namespace conclevel::html
