#include "src/analysis/waits/open_waits.h"

#include "src/analysis/waits/sites.h"

#include <limits>

namespace conclevel {

std::optional<Unended> unended_wait(const Observed& seen, const ThreadEvidence& thread) {
  if (const auto& wait = thread.task_wait) {
    for (const WaitGroup& group : seen.groups) {
      if (group.tasks && group.tasks->activity == Activity::lock && group.key.pid == thread.pid &&
          group.key.object == wait->on.object) {
        return Unended{&group, group.key, wait->owner, wait->timed, wait->age, wait->stack};
      }
    }
  }
  const auto& wait = thread.wait;
  if (!wait || wait->call != Call::futex) return std::nullopt;
  const ObjectKey word = key_of(thread.pid, wait->call, wait->object);
  for (const WaitGroup& group : seen.groups) {
    if (!group.tasks && std::ranges::count(group.members, word) > 0) {
      return Unended{&group, word, wait->owner, wait->timed, wait->age, thread.wait_stack};
    }
  }
  return std::nullopt;
}

std::vector<Frame> wait_sites(const Observed& seen, const ThreadEvidence& thread) {
  const auto stack = thread.task_wait ? thread.task_wait->stack
                     : thread.wait    ? thread.wait_stack
                                      : std::nullopt;
  return stack ? sites_of(seen.evidence, {{*stack, 1}}) : std::vector<Frame>{};
}

double least_stuck_age(const Observed& seen, const WaitGroup& group) {
  // It spans the trace, or this long, and the trace is no glimpse.
  constexpr double kShare = 0.9;
  constexpr double kAge = 2;
  constexpr double kShortestTrace = 0.2;
  // A runtime's waits are timed from the first look to the last, and both lie within the trace.
  constexpr double kShareOfLooks = 0.6;
  const double seconds = seen.evidence.seconds;
  if (seconds < kShortestTrace) return std::numeric_limits<double>::infinity();
  return std::min(kAge, (group.tasks ? kShareOfLooks : kShare) * seconds);
}

}  // namespace conclevel
