#include "src/analysis/waits/yield_cause.h"

#include "src/analysis/thresholds.h"
#include "src/analysis/waits/sites.h"

namespace conclevel {
namespace {

struct Busiest {
  const WaitGroup* group = nullptr;
  double handovers = 0;  // of all

  void consider(const WaitGroup& other) {
    handovers += other.handovers();
    if (group == nullptr || other.handovers() > group->handovers()) group = &other;
  }
};

bool are_for_runtimes_lock(const Observed& seen, const WaitGroup& yields) {
  const auto stack = commonest_stack(seen.evidence, yields.paying_stacks());
  const auto makes_them = [&](const runtime::Runtime* runtime) {
    return runtime::has_function(seen.evidence.stacks()[*stack], runtime->lock_functions);
  };
  return stack && std::ranges::any_of(seen.evidence.runtimes_of(0), makes_them);
}

YieldCause most_approached(const Evidence& evidence) {
  std::map<TaskObjectKey, StackWeights> locks;
  double total = 0;
  for (const auto& [key, sighting] : evidence.sightings) {
    if (key.on.activity != Activity::running || key.on.object == 0 || !key.stack) continue;
    locks[key.on][*key.stack] += sighting.tasks;
    total += sighting.tasks;
  }
  for (const auto& [lock, stacks] : locks) {
    if (weight_of(stacks) > limit::kMost * total)
      return {.approached = lock, .approached_from = stacks};
  }
  return {};
}

}  // namespace

YieldCause cause_of_yields(const Observed& seen, const WaitGroup& yields, double seconds) {
  if (!are_for_runtimes_lock(seen, yields)) return {};
  Busiest locks;
  Busiest queues;
  for (const WaitGroup& group : seen.groups) {
    if (!group.tasks || group.is_interpreter_lock()) continue;
    if (group.role == Role::lock) {
      locks.consider(group);
    } else if (group.switches_rapidly && (group.role == Role::work || group.role == Role::queue)) {
      queues.consider(group);
    }
  }
  if (queues.handovers > locks.handovers) return {.queue = queues.group};
  if (locks.group == nullptr) return most_approached(seen.evidence);
  const bool clear = locks.group->handovers() > limit::kMost * locks.handovers;
  return {.lock = clear && locks.group->seconds() < seconds ? locks.group : nullptr};
}

}  // namespace conclevel
