#include "src/export/stack_costs.h"

#include <algorithm>

namespace conclevel {
namespace {

using WeightedStacks = std::vector<WeightedStack>;

// Only the commonest stacks are listed; they share all of the time.
void divide(const StackCost& whole, const WeightedStacks& stacks, std::vector<StackCost>& costs) {
  double listed = 0;
  for (const WeightedStack& stack : stacks) listed += stack.share;
  if (!(listed > 0)) return costs.push_back(whole);
  for (const WeightedStack& stack : stacks) {
    const double share = stack.share / listed;
    costs.push_back(
        {stack.frames, whole.seconds * share, whole.count * share, whole.finding, whole.waiting});
  }
}

// Without stacks a finding still has its time, under its site if it has one.
WeightedStacks or_first_site(const WeightedStacks& stacks, const std::vector<Frame>& sites) {
  return !stacks.empty() || sites.empty() ? stacks : WeightedStacks{{{sites.front()}, 1}};
}

WeightedStacks payers_of(const Finding& finding) {
  return or_first_site(finding.stacks, finding.sites);
}

// Where the holder sleeps, or else works, or else hands over.
WeightedStacks holders_of(const Finding& finding) {
  WeightedStacks asleep = finding.holder_stacks;
  std::erase_if(asleep, [&](const WeightedStack& stack) {
    return std::ranges::find_first_of(stack.frames, finding.blocking_sites) == stack.frames.end();
  });
  for (const WeightedStacks& stacks :
       {or_first_site(asleep, finding.blocking_sites),
        or_first_site(finding.work_stacks, finding.work_sites),
        or_first_site(finding.holder_stacks, finding.holder_sites)}) {
    if (!stacks.empty()) return stacks;
  }
  // A cost that is not a wait is caused where it is paid.
  if (!finding.waits && finding.level < 4) return payers_of(finding);
  return {{{Frame{"[holder not seen]"}}, 1}};
}

std::vector<StackCost> lost_by(const Report& report, WeightedStacks (*stacks_of)(const Finding&)) {
  std::vector<StackCost> costs;
  for (size_t i = 0; i < report.findings.size(); ++i) {
    const Finding& finding = report.findings[i];
    const auto waiting = std::ranges::find(report.waiting, std::optional(i), &Waiting::finding);
    const double count = finding.waits ? finding.waits->waits
                                       : finding.operations_per_second.value_or(0) * report.seconds;
    divide({{},
            finding.seconds,
            count,
            &finding,
            waiting == report.waiting.end() ? nullptr : &*waiting},
           stacks_of(finding), costs);
  }
  return costs;
}

}  // namespace

std::vector<StackCost> lost_by_waiter(const Report& report) {
  return lost_by(report, payers_of);
}

std::vector<StackCost> lost_by_holder(const Report& report) {
  return lost_by(report, holders_of);
}

std::vector<StackCost> waits_by_stack(const Report& report) {
  std::vector<StackCost> costs;
  for (const Waiting& group : report.waiting) {
    const Stack frames = group.frames.empty() && group.site ? Stack{*group.site} : group.frames;
    const Finding* finding = group.finding ? &report.findings.at(*group.finding) : nullptr;
    divide({frames, group.seconds, group.count.value_or(0), finding, &group}, group.stacks, costs);
  }
  return costs;
}

}  // namespace conclevel
