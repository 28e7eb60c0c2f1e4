#pragma once

#include "src/analysis/rules/table.h"

// From evidence to a Report, through the stages that are this folder's folders.
namespace conclevel {

// `pid` is the process that the report is named after. The order of `rules` makes no difference.
Report classify(const Evidence& evidence, const TraceInfo& info, Pid pid,
                std::span<const Rule> rules = kRules);
// Only the verdict, its culprit as the summary, and the threads: all that phases and the timeline
// need.
Report classify_briefly(const Evidence& evidence, const TraceInfo& info);
// The tool's own cost, over the evidence's slices.
Overhead overhead_of(const Evidence& evidence, const TraceInfo& info);

}  // namespace conclevel
