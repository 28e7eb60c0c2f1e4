// A card for each finding, with its histogram, its cache line and its advice.
#include <algorithm>
#include <map>

#include "conclevel/base/units.h"
#include "conclevel/view/bottleneck.h"
#include "conclevel/view/charts.h"
#include "conclevel/view/facts.h"
#include "conclevel/view/words.h"
#include "src/export/html/parts.h"

namespace conclevel::html {
namespace {

constexpr size_t kEntriesListed = 4;
constexpr size_t kThreadsMapped = 16;
constexpr double kShareToOpen = 0.05;

Markup sleep_histogram(const WaitStats& waits) {
  const auto& counts = waits.histogram;
  Markup rows;
  for (const size_t bucket : view::used_buckets(waits)) {
    const double count = counts.at(bucket);
    rows += tag(R"(<span>{}</span><div><i style="width:{}%"></i></div><span>{}</span>)",
                view::bucket_label(bucket), percent(count, *std::ranges::max_element(counts)),
                count > 0 ? human_count(std::max(count, 1.0)) : "");
  }
  return rows.empty()
             ? rows
             : tag(R"(<h3>How long the sleeps were</h3><div class="histogram">{}</div>)", rows);
}

Markup cache_line_map(const std::vector<LineUse>& uses) {
  std::map<Pid, Markup> words;
  for (const bool writes : {false, true}) {  // a write covers a read of the same bytes
    for (const LineUse& use : uses) {
      if (use.writes != writes || (words.size() == kThreadsMapped && !words.contains(use.tid)))
        continue;
      words[use.tid] += tag(R"(<i class="{}" style="left:{}%;width:{}%" title="{} {}">{}</i>)",
                            writes ? "level2" : "io", percent(use.offset, kCacheLine),
                            percent(std::max(use.size, 1), kCacheLine), writes ? "writes" : "reads",
                            use.member, writes ? "W" : "r");
    }
  }
  Markup rows;
  for (const auto& [tid, marks] : words)
    rows += tag("<span>{}</span><div>{}</div>", std::to_string(tid), marks);
  if (rows.empty()) return {};
  return tag(
      R"(<h3>The cache line, by thread <small>W written, r read</small></h3><div class="bytes">{}<span>byte</span><p class="axis"><span>0</span><span>16</span><span>32</span><span>48</span><span>64</span></p></div>)",
      rows);
}

Markup finding_card(const Finding& finding, size_t number, bool open) {
  Markup facts;
  Markup advice;
  for (const view::Fact& fact : view::facts_of(finding, kEntriesListed)) {
    if (fact.kind == view::Fact::advice) {
      advice = tag(R"(<div class="advice"><h3>The {}</h3><p>{}</p></div>)", fact.label, fact.text);
      continue;
    }
    if (!fact.label.empty()) facts += tag("<dt>{}</dt>", fact.label);
    facts += tag(fact.kind == view::Fact::main_site ? "<dd><code><b>{}</b></code></dd>"
                 : fact.kind == view::Fact::site    ? "<dd><code>{}</code></dd>"
                                                    : "<dd>{}</dd>",
                 fact.text);
  }
  const Markup charts = tag("{}{}", finding.waits ? sleep_histogram(*finding.waits) : Markup(),
                            cache_line_map(finding.line_map));
  return tag(
      R"(<details class="card finding {}" id="finding-{}"{}><summary><h2>{}. {}</h2></summary>{}{}</details>)"
      "\n",
      hue_class(&finding, nullptr), number, open ? " open" : "", number, finding_title(finding),
      advice,
      side_by_side(tag("<dl>{}</dl>", facts),
                   charts.empty() ? charts : tag("<div>{}</div>", charts)));
}

}  // namespace

Markup finding_title(const Finding& finding) {
  return tag(R"({} <span class="chip {}">level {}, {} of active time</span>)",
             view::shorten_names(view::title_of(finding)), hue_class(&finding, nullptr),
             finding.level, human_share(finding.share));
}

Markup first_advice(const Report& report) {
  const Finding* finding = view::limiting_finding(report);
  if (finding == nullptr && !view::gain_of(report)) finding = culprit_of(report);
  if (finding == nullptr || finding->advice.empty()) return {};
  const std::string site =
      finding->sites.empty() ? "" : view::site_words(finding->sites.front(), finding->stacks);
  return tag(
      R"(<div class="advice"><h3>What to change</h3><p>{0}</p><p><code>{1}</code> <a href="#finding-{2}">finding {2}</a></p></div>)",
      finding->advice, site, finding - report.findings.data() + 1);
}

Markup finding_cards(const Report& report) {
  Markup cards;
  for (size_t i = 0; i < report.findings.size(); ++i) {
    const Finding& finding = report.findings[i];
    const bool blamed =
        &finding == culprit_of(report) || &finding == view::limiting_finding(report);
    cards += finding_card(finding, i + 1, blamed || finding.share >= kShareToOpen);
  }
  return cards;
}

}  // namespace conclevel::html
