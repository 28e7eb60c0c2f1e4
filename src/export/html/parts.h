#pragma once

#include "conclevel/model/report.h"
#include "src/export/html/markup.h"
#include "src/export/stack_costs.h"

// The parts that the pages are made of. A part with nothing to show is empty.
namespace conclevel::html {

// page.cpp and stylesheet.cpp
std::string page(const std::string& title, const std::string& subtitle, const Markup& body);
Markup card(std::string_view heading, std::string_view hint, const Markup& body);
Markup side_by_side(const Markup& left, const Markup& right);
Markup bullet_list(const std::vector<std::string>& sentences);
Markup stylesheet();
// The classes that set the colour `--hue`.
std::string hue_class(State state, std::optional<int> level);
std::string hue_class(const Finding* finding, const Waiting* waiting);

// verdict.cpp
Markup verdict_heading(const Report& report);
Markup bottleneck_paragraph(const Report& report);
Markup figure(std::string_view label, std::string_view value, const Markup& detail);
Markup gain_figure(const Speedup& gain, std::optional<double> measured);
Markup verdict_figures(const Report& report);

// time.cpp
Markup time_bar(const Report& report);
Markup timeline_chart(const Report& report);

// tables.cpp
Markup waiting_table(const Report& report, bool linked);  // to the cards of findings
Markup threads_table(const Report& report);

Markup graph_picture(const Report& report);
Markup flame_graph(const std::vector<StackCost>& costs);

// findings.cpp
Markup finding_title(const Finding& finding);
// The advice of the finding that is the bottleneck, or else behind the verdict.
Markup first_advice(const Report& report);
Markup finding_cards(const Report& report);

}  // namespace conclevel::html
