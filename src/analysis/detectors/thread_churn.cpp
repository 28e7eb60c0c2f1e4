// Threads are created so often that their births, stacks, exits and joins are a cost of their own.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

bool is_churn_work(const WaitGroup& group) {
  const Call call = group.key.call;
  if (call == Call::thread || call == Call::memory) return true;
  if (call == Call::kernel_lock) return group.key.object == kMmapLock;
  if (call != Call::futex || group.is_lock()) return false;
  // Joins and futures: words that the short-lived threads wake, or that no window saw in use.
  const auto brief = group.total.threads.find(kBriefThreads);
  const WaitUse& all = group.total.all;
  if (brief == group.total.threads.end()) return all.asleep == 0 && all.waits + all.wakes == 0;
  return brief->second.woke >= all.woke / 2 && brief->second.wakes >= all.wakes / 2;
}

}  // namespace

void detect_thread_churn(Case& c) {
  const auto born = static_cast<double>(c.evidence.events.threads);
  const auto brief = c.evidence.threads.find(kBriefThreads);
  if (c.per_second(born) < limit::kChurnRate || brief == c.evidence.threads.end()) return;

  Claim claim{.finding = {.level = 4, .pattern = Pattern::thread_churn}};
  StackWeights creating;
  for (WaitGroup& group : c.groups) {
    if (group.claimed) continue;
    if (is_churn_work(group)) {
      group.claimed = true;
      claim.charge_calls(group);
    } else if (group.key.call == Call::none && group.total.threads.contains(kBriefThreads)) {
      // A new thread's first steps, and the page faults on its new stack.
      claim.charges[kBriefThreads].kernel_samples += group.total.threads.at(kBriefThreads).samples;
    }
    if (group.key.call == Call::thread)
      add_stacks(creating, group.total.stacks_at(StackRole::call));
  }
  Finding& finding = claim.finding;
  finding.confidence = confidence_from(born, limit::kAmpleSamples);
  finding.sites = sites_of(c.evidence, creating);
  finding.stacks = ranked_stacks(c.evidence, creating);
  finding.object.name = "thread creation" + in_function(finding.sites);
  finding.operations_per_second = c.per_second(born);
  finding.evidence.push_back(fmt::format("{} threads are created a second, and each runs for {}.",
                                         human_count(c.per_second(born)),
                                         human_duration(brief->second.running / born)));
  c.add(std::move(claim));
}

}  // namespace conclevel
