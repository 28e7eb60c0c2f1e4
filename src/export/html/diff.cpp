// The page of a comparison.
#include "conclevel/base/units.h"
#include "conclevel/export/html.h"
#include "conclevel/view/bottleneck.h"
#include "conclevel/view/call_path.h"
#include "conclevel/view/words.h"
#include "src/export/html/parts.h"

namespace conclevel {
namespace html {
namespace {

Markup change_figures(const Comparison& comparison) {
  const auto& [before, after, throughputs] = comparison;
  const auto measured = throughputs ? std::optional(throughputs->speedup()) : std::nullopt;
  Markup figures;
  if (const auto predicted = comparison.predicted()) figures += gain_figure(*predicted, measured);
  if (throughputs) {
    figures += figure(
        "Measured gain", view::times_words(throughputs->speedup()),
        tag("from {}", fmt::format("{:.7g} to {:.7g}", throughputs->before, throughputs->after)));
  }
  const auto level = [](const Report& report) {
    return report.level ? std::to_string(*report.level) : view::state_title(report.state, {});
  };
  const auto impact = [](const Report& report) {
    return report.impact ? human_share(*report.impact) : "none";
  };
  figures += figure("Level", level(before) + " → " + level(after), {});
  figures += figure("Impact", impact(before) + " → " + impact(after), tag("of active thread time"));
  return tag(R"(<div class="figures">{}</div>)", figures);
}

Markup changed_finding(const char* change, const Finding& finding, const Finding* was) {
  const std::string site =
      finding.sites.empty() ? "" : view::site_words(finding.sites.front(), finding.stacks);
  return tag("<dt>{}</dt><dd>{}<code>{}</code>{}</dd>", change, finding_title(finding), site,
             was == nullptr ? Markup()
                            : tag("<small>was level {}, {}: {}</small>", was->level,
                                  human_share(was->share), describe(was->pattern)));
}

Markup changed_findings(const Comparison& comparison) {
  const view::Matching matching = view::match_findings(comparison.before, comparison.after);
  Markup rows;
  for (const Finding* finding : matching.gone) rows += changed_finding("gone", *finding, nullptr);
  for (const Finding* finding : matching.added) rows += changed_finding("new", *finding, nullptr);
  for (const auto& [was, is] : matching.changed) rows += changed_finding("changed", *is, was);
  for (const auto& [was, is] : matching.unchanged) rows += changed_finding("unchanged", *is, was);
  return rows.empty() ? rows : tag(R"(<dl class="changes">{}</dl>)", rows);
}

Markup summary_of(const Report& report) {
  return tag(R"(<p class="verdict"><span class="chip {}">{}</span> {}</p>{}{})",
             hue_class(report.state, report.level), view::state_title(report.state, report.level),
             view::shorten_names(report.summary), bottleneck_paragraph(report), time_bar(report));
}

// A part of each report, side by side.
Markup both(const std::string& heading, const Comparison& comparison,
            Markup (*part)(const Report&)) {
  const auto half = [&](const char* when, const Report& report) {
    const Markup body = part(report);
    return card(view::join({when, heading}, ": "), "",
                body.empty() ? tag(R"(<p class="hint">None.</p>)") : body);
  };
  return side_by_side(half("Before", comparison.before), half("After", comparison.after));
}

Markup comparison_body(const Comparison& comparison, const std::string& headline) {
  const auto& [before, after, throughputs] = comparison;
  const std::string gain = throughputs ? view::gain_comparison_words(comparison) : "";
  Markup body = tag(R"(<section class="top"><h1>{}</h1><p class="lead">{}</p>{}</section>)",
                    headline, gain, change_figures(comparison));
  body += both("", comparison, summary_of);
  body += card("Findings", "", changed_findings(comparison));
  body += both("who waits for whom", comparison, graph_picture);
  body += both("lost time", comparison,
               [](const Report& report) { return flame_graph(lost_by_waiter(report)); });
  body += both("where threads wait", comparison,
               [](const Report& report) { return waiting_table(report, false); });
  return body += tag("<footer>Before: {} After: {}</footer>",
                     view::provenance_words(before).front(), view::provenance_words(after).front());
}

}  // namespace
}  // namespace html

std::string diff_html(const Comparison& comparison) {
  const auto& [before, after, throughputs] = comparison;
  std::string headline = view::move_words(comparison);
  if (headline.empty()) {
    headline = view::state_title(before.state, before.level) + " → " +
               view::state_title(after.state, after.level);
  }
  const std::string subject =
      fmt::format("{} at {}, compared with {} at {}", before.comm, view::rfc3339(before.started),
                  after.comm, view::rfc3339(after.started));
  return html::page(after.comm + ": " + headline, subject,
                    html::comparison_body(comparison, headline));
}

}  // namespace conclevel
