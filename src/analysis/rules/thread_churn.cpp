// Threads are created so often that their births, stacks, exits and joins are a cost of their own.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

// Fewer new threads than this a second cannot take a material share of one CPU.
constexpr double kChurnRate = 500;

struct Churn {
  double born = 0;
  double running = 0;
  StackWeights creating;

  std::vector<std::string> evidence(const Subject& subject) const {
    return {fmt::format("{} threads are created a second, and each runs for {}.",
                        human_count(subject.seen.per_second(born)),
                        human_duration(running / born))};
  }
  Advice advice(const Subject& /*subject*/) const {
    return {"Run the tasks on a pool of long-lived threads, or make them larger.", 1};
  }
  void complete(const Subject& subject, Finding& finding) const {
    finding.sites = sites_of(subject.seen.evidence, creating);
    finding.stacks = ranked_stacks(subject.seen.evidence, creating);
    finding.object = {"thread creation" + in_function(finding.sites)};
  }
};

bool is_churn_work(const WaitGroup& group) {
  const Call call = group.key.call;
  if (call == Call::thread || call == Call::memory) return true;
  if (call == Call::kernel_lock) return group.key.object == kMmapLock;
  if (call != Call::futex || group.role == Role::lock || group.tasks) return false;
  // Joins and futures: words that the short-lived threads wake, or that no window saw in use.
  const auto brief = group.total.threads.find(kBriefThreads);
  const WaitUse& all = group.total.all;
  if (brief == group.total.threads.end()) return all.asleep == 0 && all.waits + all.wakes == 0;
  return brief->second.woke >= limit::kMost * all.woke &&
         brief->second.wakes >= limit::kMost * all.wakes;
}

}  // namespace

Proposals propose_thread_churn(const Observed& seen) {
  const auto born = static_cast<double>(seen.evidence.events.threads);
  const auto brief = seen.evidence.threads.find(kBriefThreads);
  if (seen.per_second(born) < kChurnRate || brief == seen.evidence.threads.end()) return {};

  Proposal proposal{.level = 4,
                    .pattern = Pattern::thread_churn,
                    .observations = born,
                    .ample = limit::kAmpleSamples,
                    .operations = born,
                    .waits_for_work = true};
  StackWeights creating;
  for (const WaitGroup& group : seen.groups) {
    const size_t index = seen.index_of(group);
    if (is_churn_work(group)) {
      proposal.takes.push_back(
          {index, group.key.call == Call::kernel_lock ? Sleeps::all : Sleeps::none});
    } else if (group.key.call == Call::none && group.total.threads.contains(kBriefThreads)) {
      // A new thread's first steps, and the page faults on its new stack.
      proposal.takes.push_back({.group = index, .part = {{kBriefThreads, 1}}});
    }
    if (group.key.call == Call::thread)
      add_stacks(creating, group.total.stacks_at(StackRole::call));
  }
  proposal.facts = facts_of<Churn>(born, brief->second.running, std::move(creating));
  return {proposal};
}

}  // namespace conclevel
