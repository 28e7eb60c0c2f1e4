#include <cmath>

#include "src/export/json/values.h"

namespace conclevel {

// Static, since the templates of values.h would not find them in an unnamed namespace.
static Json json_of(const WaitStats& waits) {
  Json histogram = Json::array();
  for (size_t i = 0; i < kWaitBuckets; ++i) {
    if (waits.histogram.at(i) <= 0) continue;
    histogram.push_back(
        {{"from_seconds", json_of(i == 0 ? 0 : wait_bucket_end(i - 1))},
         {"to_seconds", i + 1 < kWaitBuckets ? json_of(wait_bucket_end(i)) : Json()},
         {"count", json_of(waits.histogram.at(i))}});
  }
  return {{"count", std::llround(waits.waits)},
          {"slept_share", json_of(waits.slept_share)},
          {"woken_per_wake", json_of(waits.woken_per_wake)},
          {"p50_seconds", json_of(waits.p50)},
          {"p99_seconds", json_of(waits.p99)},
          {"max_seconds", json_of(waits.max)},
          {"histogram", histogram}};
}

static Json json_of(const LineUse& use) {
  return {{"offset", use.offset},
          {"size", use.size},
          {"member", text_or_null(use.member)},
          {"tid", use.tid},
          {"writes", use.writes},
          {"site", site_or_null(use.site)},
          {"share", json_of(use.share)}};
}

static Json json_of(const CycleStep& step) {
  return {{"tid", step.tid},
          {"thread", json_of(step.thread)},
          {"lock", json_of(step.lock)},
          {"holder", nonzero_or_null(step.holder)},
          {"site", site_or_null(step.site)}};
}

Json json_of(const Finding& finding) {
  return {{"level", finding.level},
          {"pattern", name_of(finding.pattern)},
          {"share", json_of(finding.share)},
          {"seconds", json_of(finding.seconds)},
          {"confidence", name_of(finding.confidence)},
          {"object", json_of(finding.object)},
          {"sites", json_of(finding.sites)},
          {"holder_sites", json_of(finding.holder_sites)},
          {"blocking_sites", json_of(finding.blocking_sites)},
          {"work_sites", json_of(finding.work_sites)},
          {"busy_share", json_of(finding.busy_share)},
          {"hold_seconds", json_of(finding.hold_seconds)},
          {"speedup", json_of(finding.speedup)},
          {"evidence", json_of(finding.evidence)},
          {"advice", json_of(finding.advice)},
          {"reachable_level", json_of(finding.reachable_level)},
          {"threads", json_of(finding.threads)},
          {"holders", json_of(finding.holders)},
          {"operations_per_second", json_of(finding.operations_per_second)},
          {"waits", json_of(finding.waits)},
          {"line_map", json_of(finding.line_map)},
          {"cycle", json_of(finding.cycle)},
          {"stacks", json_of(finding.stacks)},
          {"holder_stacks", json_of(finding.holder_stacks)},
          {"work_stacks", json_of(finding.work_stacks)}};
}

}  // namespace conclevel
