// Every thread of a runtime's pool is asleep inside a job. The jobs that queue for it cannot be
// seen, but none of them can start.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

constexpr double kPassingShare = 0.02;  // of a thread's life

struct FullPool {
  const runtime::WorkerPool* pool = nullptr;
  size_t threads = 0;
  double share = 0;

  std::vector<std::string> evidence(const Subject& /*subject*/) const {
    return {
        fmt::format("Its {} are blocked inside jobs for {} of the time, so other jobs must queue.",
                    counted(threads, "thread"), human_share(share))};
  }
  Advice advice(const Subject& /*subject*/) const { return {std::string(pool->advice), 1, false}; }
  void complete(const Subject& /*subject*/, Finding& finding) const {
    finding.object = {std::string(pool->title)};
    finding.blocking_sites = finding.sites;
  }
};

bool is_in(const Stack& stack, const runtime::WorkerPool& pool, const runtime::Names& functions) {
  return runtime::has_function(stack, functions) &&
         !runtime::has_function(stack, pool.except_functions);
}

bool mostly_in(const Observed& seen, const WaitGroup& group, const runtime::WorkerPool& pool,
               const runtime::Names& functions) {
  double inside = 0;
  for (const auto& [stack, seconds] : group.where)
    inside += is_in(seen.evidence.stacks()[stack], pool, functions) ? seconds : 0;
  return inside > limit::kMost * group.seconds();
}

// A job that ends wakes whoever awaits it.
bool jobs_end(const Observed& seen, const runtime::WorkerPool& pool) {
  const auto finishes = [&](const auto& entry) {
    return is_in(seen.evidence.stacks()[entry.first], pool, pool.finish_functions);
  };
  return pool.finish_functions.empty() ||
         std::ranges::any_of(seen.groups, [&](const WaitGroup& group) {
           return std::ranges::any_of(group.total.stacks_at(StackRole::wake), finishes);
         });
}

std::optional<Proposal> propose_for_pool(const Observed& seen, const runtime::WorkerPool& pool) {
  std::vector<const WaitGroup*> in_jobs;
  std::map<Pid, double> asleep;
  WaitUse busy;
  WaitUse idle;
  for (const WaitGroup& group : seen.groups) {
    const bool in_job = mostly_in(seen, group, pool, pool.job_functions);
    if (!in_job && !mostly_in(seen, group, pool, pool.idle_functions)) continue;
    for (const auto& [tid, use] : group.total.threads) asleep[tid] += use.asleep;
    (in_job ? busy : idle).add(group.total.all);
    if (in_job) in_jobs.push_back(&group);
  }
  // Any thread may sleep for a moment on the pool's own mutex, or in a call that has no object.
  const size_t threads = std::ranges::count_if(asleep, [&](const auto& entry) {
    return entry.second > kPassingShare * seen.evidence.threads.at(entry.first).alive;
  });
  const double share = ratio(seen.per_second(busy.asleep), threads);
  // With a queue, a thread goes from one job straight to the next.
  const bool rests =
      !pool.finish_functions.empty() && idle.sleeps > limit::kMaterialShare * busy.sleeps;
  if (share < limit::kSaturated || rests || !jobs_end(seen, pool)) return std::nullopt;
  const WaitGroup& main = **std::ranges::max_element(in_jobs, {}, &WaitGroup::seconds);
  Proposal proposal = propose_on(seen, main, 5, Pattern::exhausted_pool, Sleeps::all);
  for (const WaitGroup* group : in_jobs)
    proposal.takes.push_back({seen.index_of(*group), Sleeps::all});
  proposal.observations =
      std::max(proposal.observations, proposal.ample * limit::kFairShareOfAmple);
  proposal.at_most = Confidence::medium;
  proposal.busy_share = std::min(1.0, share);
  proposal.tasks_unseen = proposal.waits_for_work = true;
  proposal.facts = facts_of<FullPool>(&pool, threads, *proposal.busy_share);
  return proposal;
}

}  // namespace

Proposals propose_full_worker_pool(const Observed& seen) {
  Proposals proposals;
  for (const runtime::Runtime* runtime : seen.evidence.runtimes_of(0)) {
    if (!runtime->pool) continue;
    if (auto proposal = propose_for_pool(seen, *runtime->pool))
      proposals.push_back(std::move(*proposal));
  }
  return proposals;
}

}  // namespace conclevel
