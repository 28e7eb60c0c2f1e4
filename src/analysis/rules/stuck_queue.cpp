// Goroutines wait to send on a channel, or for a permit, and none gets through. Producers that have
// run ahead of an idle consumer do that too, so there must be a second witness: more keep coming,
// or they are answering requests.
#include "src/analysis/rules/table.h"
#include "src/analysis/waits/open_waits.h"

namespace conclevel {
namespace {

constexpr double kFewestStuckWaiters = 3;
// Counts in a crowd come from a sample, and differ by this much between looks.
constexpr double kCountingError = 0.05;
// One that arrives may have run a few times on its way.
constexpr double kTurnsOfArrival = 4;

struct StuckQueue {
  TaskQueue queue;
  bool grows = false;

  bool for_permit() const { return queue.oldest.on.activity == Activity::permit; }
  std::vector<std::string> evidence(const Subject& /*subject*/) const {
    return {fmt::format("{:.0f} goroutines wait {}, and none has got through for at least {}.",
                        queue.waiters, for_permit() ? "for a permit" : "to send",
                        human_duration(queue.oldest.age)),
            grows ? fmt::format("There were {:.0f} at first.", queue.first_waiters)
                  : "They are answering requests."};
  }
  Advice advice(const Subject& /*subject*/) const {
    const std::string_view cause =
        for_permit() ? "Find out why none is given back: a path that does not release it or close "
                       "its rows or response body, or holders that wait for a second one."
                     : "Find out why nothing receives: the receiver has returned, or is itself "
                       "blocked, perhaps in another of the waits listed.";
    return {fmt::format("{} A longer trace shows whether the wait ever ends.", cause), {}, false};
  }
};

bool answers_requests(const Observed& seen, const TaskWait& wait) {
  const auto knows = [&](const runtime::Runtime* runtime) {
    return runtime::has_function(seen.evidence.stacks()[*wait.stack], runtime->request_functions);
  };
  return wait.stack && std::ranges::any_of(seen.evidence.runtimes_of(wait.on.pid), knows);
}

}  // namespace

Proposals propose_stuck_queue(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (group.goroutine_seconds() == 0) continue;
    const auto found =
        seen.evidence.task_queues.find({group.key.pid, group.tasks->activity, group.key.object});
    if (found == seen.evidence.task_queues.end()) continue;
    const TaskQueue& queue = found->second;
    const double growth = queue.waiters - queue.first_waiters;
    const double error = kCountingError * queue.waiters;
    const bool stands = queue.last_look == seen.evidence.processes.at(group.key.pid).looks &&
                        !queue.oldest.timed && queue.oldest.age >= least_stuck_age(seen, group) &&
                        queue.turns <= kTurnsOfArrival * (std::max(0.0, growth) + error);
    const bool grows = growth > 1 + error;
    if (!stands || queue.waiters < kFewestStuckWaiters ||
        !(grows || answers_requests(seen, queue.oldest))) {
      continue;
    }
    Proposal& proposal =
        proposals.emplace_back(propose_on(seen, group, 5, Pattern::stuck_lock, Sleeps::all));
    proposal.observations = proposal.ample;
    proposal.at_most = Confidence::medium;
    proposal.facts = facts_of<StuckQueue>(queue, grows);
  }
  return proposals;
}

}  // namespace conclevel
