// The top of a page: the verdict, the bottleneck and the figures.
#include <algorithm>

#include "conclevel/base/units.h"
#include "conclevel/view/bottleneck.h"
#include "conclevel/view/words.h"
#include "src/export/html/parts.h"

namespace conclevel::html {
namespace {

Markup level_ladder(int level) {
  Markup rungs;
  for (int rung = 0; rung < kLevels; ++rung) {
    rungs += tag(R"(<i class="level{0}{1}" title="Level {0}: {2}">{0}</i>)", rung,
                 rung == level ? " on" : "", level_name(rung));
  }
  return tag(R"(<span class="ladder" aria-hidden="true">{}</span>)", rungs);
}

}  // namespace

Markup verdict_heading(const Report& report) {
  return tag(R"(<h1 class="{}"><span class="state">{}{}</span> {}</h1>)",
             hue_class(report.state, report.level), view::state_title(report.state, report.level),
             report.level ? level_ladder(*report.level) : Markup(),
             view::shorten_names(report.summary));
}

Markup bottleneck_paragraph(const Report& report) {
  if (!report.bottleneck) return {};
  return tag(R"(<p class="lead">{}</p>)", view::shorten_names(report.bottleneck->summary));
}

Markup figure(std::string_view label, std::string_view value, const Markup& detail) {
  return tag(R"(<div class="figure"><span>{}</span><b>{}</b><small>{}</small></div>)", label, value,
             detail);
}

// The scale runs from 0, so that the grey part is the throughput before the fix.
Markup gain_figure(const Speedup& gain, std::optional<double> measured) {
  const double top = 1.05 * std::max({gain.high, measured.value_or(0), 2.0});
  Markup marks = tag(
      R"(<i class="now" style="width:{}%"></i><i class="range" style="left:{}%;width:{}%"></i><i class="mark" style="left:{}%"></i>)",
      percent(1, top), percent(gain.low, top), percent(gain.high - gain.low, top),
      percent(gain.expected, top));
  if (measured)
    marks +=
        tag(R"(<i class="dot" title="measured" style="left:{}%"></i>)", percent(*measured, top));
  return figure("Predicted gain", view::times_words(gain.expected),
                tag(R"(<span class="scale">{}</span>{} times the throughput)", marks,
                    view::range_words(gain)));
}

Markup verdict_figures(const Report& report) {
  Markup figures;
  if (const auto gain = view::gain_of(report)) figures += gain_figure(*gain, std::nullopt);
  if (report.impact) {
    figures += figure("Impact", human_share(*report.impact),
                      tag("of active thread time goes to synchronisation"));
  }
  if (const auto& stall = report.longest_stall) {
    figures += figure("Longest stall", human_duration(stall->seconds),
                      tag("on {}", view::shorten_names(stall->object.name)));
  }
  figures += figure(
      "CPUs busy", fmt::format("{:.1f}", view::per_second(report.cpu, report.seconds)),
      report.kernel_share ? tag("{} of that in the kernel", human_share(*report.kernel_share))
                          : tag("on average"));
  figures += figure("Confidence", name_of(report.confidence),
                    tag("from a trace of {}", human_duration(report.seconds)));
  return tag(R"(<div class="figures">{}</div>)", figures);
}

}  // namespace conclevel::html
