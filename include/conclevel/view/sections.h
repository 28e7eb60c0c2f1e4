#pragma once

#include "conclevel/model/report.h"
#include "conclevel/view/line.h"

// The parts of a report that the text views and the terminal interface share. A part with nothing
// to say has no lines.
namespace conclevel::view {

// Appends an empty line, the heading and the body, unless the body is empty.
void add_section(Lines& lines, std::string_view heading, const Lines& body, const Style& style);
// Bold text after `lead`. Its names are shortened if it does not fit on the line.
Lines headline(const Line& lead, const std::string& text, const Style& style);
Lines bullets(const std::vector<std::string>& sentences, const Style& style);
Lines indented(const Lines& lines, int by, const Style& style);

constexpr std::string_view kWaitingHeading = "Where threads wait (mean number waiting)";

Line verdict_title(const Report& report, const Style& style);  // what the summary follows
Lines bottleneck_lines(const Report& report, const Style& style);
Line impact_line(const Report& report, const Style& style);
// Up to `limit` groups of waits, and then a few of the idle ones.
Lines waiting_section(const Report& report, size_t limit, const Style& style);
Lines graph_section(const WaitGraph& graph, const Style& style);
// Forks, exits, execs and renames.
Lines events_section(const Report& report, const Style& style);
Lines phases_section(const Report& report, const Style& style);
Lines counters_section(const Report& report, const Style& style);
// Losses and notes.
Lines limits_section(const Report& report, const Style& style);

Lines finding_heading(const Finding& finding, const Line& lead, const Style& style);
// facts_of(), each beside its label.
Lines finding_facts(const Finding& finding, size_t limit, const Style& style);
Lines stacks_section(const std::vector<WeightedStack>& stacks, const Style& style);

// The rates of all the traced processes, and how many processes are at each level.
Lines overview_section(const Overview& overview, const Style& style);

}  // namespace conclevel::view
