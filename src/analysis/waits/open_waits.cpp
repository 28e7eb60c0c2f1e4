#include "src/analysis/waits/open_waits.h"

#include "src/analysis/waits/sites.h"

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

}  // namespace conclevel
