#pragma once

#include "src/analysis/case.h"

// From evidence to a Report, in the order of these steps.
namespace conclevel {

// Where the time went, for the process and each thread; the findings, ranked; the longest stall.
void settle_accounts(const Case& c, Report& report);
// State, level, impact, confidence and summary.
void decide(const Case& c, Report& report);
void advise(const Claim& claim, Finding& finding);
// Sentences of evidence, and notes on the verdict's limits.
void comment(const Case& c, Report& report);

// The tool's own cost, over the evidence's slices.
Overhead overhead_of(const Evidence& evidence, const TraceInfo& info);
// `pid` is the process that the report is named after.
Report judge(const Evidence& evidence, const TraceInfo& info, Pid pid);

}  // namespace conclevel
