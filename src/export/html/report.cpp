// The page of one report.
#include "conclevel/export/html.h"
#include "conclevel/view/text.h"
#include "conclevel/view/words.h"
#include "src/export/html/parts.h"

namespace conclevel {
namespace html {
namespace {

// The first graph that there is stands open.
Markup flame_graphs(const Report& report) {
  const std::array<std::pair<const char*, std::vector<StackCost>>, 3> views{{
      {"Lost time, where it is paid", lost_by_waiter(report)},
      {"Lost time, where the holders cause it", lost_by_holder(report)},
      {"Every wait, idle ones included", waits_by_stack(report)},
  }};
  Markup graphs;
  for (const auto& [title, costs] : views) {
    const Markup graph = flame_graph(costs);
    if (graph.empty()) continue;
    graphs += tag(R"(<details class="view"{}><summary>{}</summary>{}</details>)",
                  graphs.empty() ? " open" : "", title, graph);
  }
  return graphs;
}

Markup evidence_and_notes(const Report& report) {
  std::vector<std::string> evidence = report.evidence;
  if (report.counters) evidence.push_back(view::counters_words(*report.counters) + ".");
  std::vector<std::string> notes = report.notes;
  if (const std::string lost = view::describe_losses(report.lost); !lost.empty()) {
    notes.insert(notes.begin(), "Dropped: " + lost + ".");
  }
  return tag("{}{}{}", bullet_list(evidence), notes.empty() ? Markup() : tag("<h3>Notes</h3>"),
             bullet_list(notes));
}

Markup report_body(const Report& report) {
  Markup body = tag(R"(<section class="top">{}{}{}{}</section>)", verdict_heading(report),
                    bottleneck_paragraph(report), verdict_figures(report), first_advice(report));
  body += side_by_side(
      card("Who waits for whom", "An arrow gives the mean number of tasks that wait.",
           graph_picture(report)),
      card("Where threads wait", "The mean number waiting at each place. Open one for its stack.",
           waiting_table(report, true)));
  body += card(
      "Flame graphs",
      "Width is thread time; callers are above. Click a frame to zoom in, and outside to zoom out.",
      flame_graphs(report));
  const Markup timeline = timeline_chart(report);
  body += card(
      "Where thread time went", "",
      tag("{}{}{}", time_bar(report),
          timeline.empty() ? timeline : tag("<h3>Each group of threads over time</h3>"), timeline));
  body += finding_cards(report);
  body += card("Evidence", "", evidence_and_notes(report));
  body += card("Threads", "", threads_table(report));
  return body += tag("<footer>{} Version {}.</footer>",
                     view::join(view::provenance_words(report), " "), report.version);
}

}  // namespace
}  // namespace html

std::string to_html(const Report& report) {
  const std::string subject =
      fmt::format("{} ({}) on {}, {}", report.comm, view::identity_words(report), report.host,
                  view::rfc3339(report.started));
  return html::page(report.comm + ": " + verdict_line(report, true), subject,
                    html::report_body(report));
}

}  // namespace conclevel
