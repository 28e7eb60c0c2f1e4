// Follows the waits to where they end: at something that is always busy, or outside the program.
#include "src/analysis/graph/bottleneck.h"

#include "src/analysis/waits/lock_use.h"

namespace conclevel {
namespace {

// From here on a lock's queue grows steeply with its load.
constexpr double kBusyLock = 0.7;
// A thread that waits for the outside world this much of the time could take more work.
constexpr double kSlack = 0.25;
// Fewer tasks than this behind a stage or at a barrier are only its jitter.
constexpr double kTasksHeldUp = 0.2;
// Threads can be spread further only if this much of a CPU is left.
constexpr double kSpareCpu = 0.5;

class Search {
 public:
  Search(const Observed& seen, const Attribution& attribution, const Load& load)
      : seen_(seen), attribution_(attribution), load_(load) {}

  Limiter limiter_of(size_t index, std::optional<Gain> gain) const {
    const Claim& claim = attribution_.claims[index];
    Limiter limiter{
        .kind = kind_of(claim), .claim = index, .threads = affected_by(seen_, claim), .gain = gain};
    if (const WaitGroup* group = group_of(claim);
        group != nullptr && limiter.kind != Limit::overhead) {
      const Holders& holders = group->holders;
      limiter.stacks = claim.proposal.tasks_unseen || limiter.kind == Limit::polling ? group->where
                       : holders.blocked_share >= limit::kBlockedHolderShare &&
                               claim.proposal.pattern != Pattern::lock_convoy
                           ? holders.blocked_at
                       : claim.proposal.busy_share ? holders.working_at
                                                   : StackWeights{};
    }
    limiter.busy = claim.proposal.busy_share.value_or(0);
    return limiter;
  }

  std::optional<Limiter> by_finding(std::span<const std::optional<Gain>> gains, int level) const {
    std::optional<size_t> best;
    double most = kWorthwhileGain;
    for (size_t index = 0; index < gains.size(); ++index) {
      const Claim& claim = attribution_.claims[index];
      if (seen_.per_second(claim.seconds) < limit::kIdleLoad || claim.proposal.level <= 1 ||
          level <= 1 || !binds(claim))
        continue;
      // With no basis for a number, what holds its workers most of the time is still the limit.
      if (!gains[index] && !best) return limiter_of(index, std::nullopt);
      if (!gains[index] || gains[index]->speedup.expected < most) continue;
      most = gains[index]->speedup.expected;
      best = index;
    }
    return best ? std::optional(limiter_of(*best, gains[*best])) : std::nullopt;
  }

  std::optional<Limiter> by_quota() const {
    double throttled = 0;
    for (const auto& [tid, thread] : seen_.evidence.threads) throttled += thread.throttled;
    if (!seen_.evidence.quota || throttled < limit::kMaterialShare * seen_.cpu || throttled == 0)
      return std::nullopt;
    return Limiter{.kind = Limit::quota, .gain = gain_of_lifting_quota(seen_, load_)};
  }

  std::optional<Limiter> by_imbalance() const {
    const WaitGroup* barrier = heaviest([](const WaitGroup& group) {
      return group.role == Role::barrier && group.reason != Reason::paused && group.handovers() > 0;
    });
    std::set<Pid> team;
    if (barrier != nullptr && !load_.cpus_are_full()) {
      for (const auto& [tid, use] : barrier->total.threads) team.insert(tid);
    } else if (load_.polling >= kTasksHeldUp && spins_at_barriers()) {
      barrier = nullptr;
      for (const auto& [tid, own] : load_.threads) {
        if (own.working + own.polling >= limit::kMost) team.insert(tid);
      }
    } else {
      return std::nullopt;
    }
    // Steps that leave even the slowest thread idle are waiting for something else.
    const Pid slowest =
        team.empty() ? 0
                     : *std::ranges::max_element(team, {}, [&](Pid tid) { return engaged(tid); });
    if (team.empty() ? load_.working < limit::kSaturated : engaged(slowest) < limit::kMost)
      return std::nullopt;
    Limiter limiter{.kind = Limit::imbalance,
                    .gain = gain_of_balancing(seen_, attribution_, load_, team)};
    if (limiter.gain->speedup.expected < kWorthwhileGain) return std::nullopt;
    if (barrier != nullptr) limiter.group = seen_.index_of(*barrier);
    if (!team.empty()) limiter.threads = {slowest};
    limiter.stacks = work_of(limiter.threads);
    return limiter;
  }

  std::optional<Limiter> by_cpus() const {
    if (!load_.cpus_are_full() || load_.polling >= kSpareCpu) return std::nullopt;
    return Limiter{.kind = Limit::cpu,
                   .stacks = work_of({}),
                   .busy = ratio(load_.working + load_.polling + load_.others, load_.cpus)};
  }

  std::optional<Limiter> by_busy_thread() const {
    Limiter limiter{.kind = Limit::thread};
    for (const auto& [tid, own] : load_.threads) {
      if (!own.saturated || mostly_yields(tid)) continue;
      limiter.threads.insert(tid);
      limiter.busy = std::max(limiter.busy, seen_.busy_share(tid));
    }
    // A goroutine moves from thread to thread.
    for (const auto& [pid, process] : seen_.evidence.processes) {
      for (const auto& [task, seconds] : process.running_goroutines) {
        const double share = ratio(seconds, process.looked_seconds);
        if (share >= limit::kSaturated && load_.working >= limit::kSaturated)
          limiter.busy = std::max(limiter.busy, share);
      }
    }
    if (limiter.busy == 0) return std::nullopt;
    limiter.stacks = work_of(limiter.threads);
    limiter.gain = gain_of_spreading(seen_, attribution_, load_, limiter.threads);
    if (limiter.threads.size() >= load_.cpus ||
        (limiter.gain->next == Limit::cpu && limiter.gain->speedup.expected < kWorthwhileGain)) {
      return Limiter{.kind = Limit::cpu, .stacks = limiter.stacks};
    }
    return limiter;
  }

  // A stage that blocks is not busy with a CPU, but the queue before it is full.
  std::optional<Limiter> by_full_queue() const {
    const WaitGroup* queue = heaviest([&](const WaitGroup& group) {
      return group.reason == Reason::full_queue && group.handovers() > 0 && !group.switches_rapidly;
    });
    if (queue == nullptr) return std::nullopt;
    Limiter limiter{.kind = Limit::thread, .group = seen_.index_of(*queue)};
    for (const Pid tid : queue->holders.threads) {
      if (engaged(tid) < limit::kSaturated) continue;
      limiter.threads.insert(tid);
      limiter.busy = std::max(limiter.busy, std::min(1.0, engaged(tid)));
    }
    for (const WaitGroup& group : seen_.groups) {
      const auto sleeps_here = [&](Pid tid) { return group.has_sleeper(tid); };
      if ((group.role == Role::io || group.role == Role::timer) &&
          std::ranges::any_of(limiter.threads, sleeps_here)) {
        add_stacks(limiter.stacks, group.where);
      }
    }
    if (!limiter.threads.empty())
      limiter.gain = gain_of_spreading(seen_, attribution_, load_, limiter.threads);
    return limiter;
  }

  // A read on a socket may be for the next request. The disk's is not, and nor is one that a thread
  // makes for work that it was handed, while it is never idle.
  std::optional<Limiter> by_io() const {
    const WaitGroup* io = heaviest(
        [&](const WaitGroup& group) {
          const Call call = group.key.call;
          const bool disk =
              call == Call::flush || call == Call::none || call == Call::write || is_file(group);
          return group.role == Role::io && group.total.all.sleeps > 0 && disk;
        },
        limit::kMost);
    if (io == nullptr) return std::nullopt;
    Limiter limiter{.kind = Limit::io,
                    .group = seen_.index_of(*io),
                    .stacks = io->where,
                    .busy = std::min(1.0, seen_.per_second(io->seconds()))};
    for (const auto& [tid, use] : io->total.threads) limiter.threads.insert(tid);
    return limiter;
  }

  // A program that is busy and never waits for the outside world has no demand to keep up with.
  Limiter by_demand() const {
    const WaitGroup* outside = heaviest([](const WaitGroup& group) {
      const bool ends_outside =
          group.role == Role::io || group.role == Role::timer || group.key.call == Call::poll;
      const bool moves = group.total.all.sleeps > group.total.all.handed ||
                         (group.goroutine_seconds() > 0 && group.tasks->turns > 0);
      return ends_outside && moves;
    });
    Limiter limiter{.kind = load_.working < kSpareCpu || outside != nullptr ? Limit::demand
                                                                            : Limit::unknown};
    const bool in_requests =
        outside != nullptr && outside->role != Role::work &&
        std::max(outside->total.all.sleeps, outside->handovers()) >= limit::kAmpleEvents;
    if (in_requests) limiter.group = seen_.index_of(*outside);
    return limiter;
  }

 private:
  const WaitGroup* group_of(const Claim& claim) const {
    return claim.proposal.group ? &seen_.groups[*claim.proposal.group] : nullptr;
  }

  Limit kind_of(const Claim& claim) const {
    switch (claim.proposal.pattern) {
      case Pattern::exhausted_pool:
        return Limit::pool;
      case Pattern::sleep_polling:
        return Limit::polling;
      case Pattern::blocked_worker:
        return Limit::thread;
      case Pattern::lock_convoy:
        // Taking turns holds nothing but the turn.
        return group_of(claim)->reason == Reason::rapid_turns ||
                       group_of(claim)->role == Role::barrier
                   ? Limit::overhead
                   : Limit::lock;
      case Pattern::contended_lock:
      case Pattern::long_section:
      case Pattern::blocked_holder:
      case Pattern::deadlock:
        return Limit::lock;
      case Pattern::stuck_lock: {
        const auto& tasks = group_of(claim)->tasks;
        if (tasks && tasks->activity == Activity::send) return Limit::thread;
        return tasks && tasks->activity == Activity::permit ? Limit::pool : Limit::lock;
      }
      default:
        return Limit::overhead;
    }
  }

  // A cost limits nothing while those who pay it have time to spare.
  bool binds(const Claim& claim) const {
    if (claim.proposal.pattern == Pattern::sleep_polling) return true;
    if (const auto busy = claim.proposal.busy_share)
      return *busy >= (claim.proposal.tasks_unseen ? limit::kMost : kBusyLock) || !has_slack(claim);
    const WaitGroup* group = group_of(claim);
    const bool busy_lock = group != nullptr && group->role == Role::lock &&
                           estimate_busy_share(seen_, *group) >= kBusyLock;
    return busy_lock || load_.cpus_are_full() || !has_slack(claim);
  }

  bool has_slack(const Claim& claim) const {
    const bool sleeps = claim.proposal.busy_share.has_value();
    bool slack = claim.goroutine_seconds > 0;
    for (const Pid tid : affected_by(seen_, claim)) {
      const ThreadLoad& own = load_.threads.at(tid);
      if (own.saturated) return false;
      slack |=
          own.idle_outside + own.blocked + (sleeps ? own.idle_inside : 0) >= kSlack * own.alive &&
          tid != kBriefThreads;
    }
    return slack;
  }

  template <typename Predicate>
  const WaitGroup* heaviest(Predicate wanted, double fewest_waiters = kTasksHeldUp) const {
    const WaitGroup* best = nullptr;
    for (const WaitGroup& group : seen_.groups) {
      if (seen_.per_second(group.seconds()) < fewest_waiters || !wanted(group)) continue;
      if (best == nullptr || group.seconds() > best->seconds()) best = &group;
    }
    return best;
  }

  double engaged(Pid tid) const {
    const ThreadLoad& own = load_.threads.at(tid);
    return seen_.busy_share(tid) - own.polling + own.blocked;
  }

  // Such a thread is busy only with waiting.
  bool mostly_yields(Pid tid) const {
    double samples = 0;
    for (const Claim& claim : attribution_.claims) {
      const auto charge = claim.charges.find(tid);
      if (charge != claim.charges.end() && claim.proposal.pattern == Pattern::yield_loop)
        samples += charge->second.kernel_samples;
    }
    return samples > limit::kMost * seen_.evidence.threads.at(tid).samples;
  }

  bool spins_at_barriers() const {
    return std::ranges::any_of(seen_.evidence.runtimes_of(0), [](const runtime::Runtime* one) {
      return !one->spin_advice.empty();
    });
  }

  bool is_file(const WaitGroup& group) const {
    const auto named = seen_.evidence.names.find(group.key);
    return named != seen_.evidence.names.end() && named->second.region.starts_with('/') &&
           !named->second.region.starts_with("/dev/");
  }

  // Of all the threads, if none is given. An interpreter's samples show only its own frames.
  StackWeights work_of(const std::set<Pid>& threads) const {
    StackWeights stacks;
    for (const auto& [tid, thread] : seen_.evidence.threads) {
      if (threads.empty() || threads.contains(tid)) add_stacks(stacks, thread.ran_in);
    }
    const auto sites = sites_of(seen_.evidence, stacks);
    if (!sites.empty() && !sites.front().library) return stacks;
    for (const auto& [key, sighting] : seen_.evidence.sightings) {
      if (key.on.activity == Activity::running && key.stack) stacks[*key.stack] += sighting.tasks;
    }
    return stacks;
  }

  const Observed& seen_;
  const Attribution& attribution_;
  const Load& load_;
};

}  // namespace

std::optional<Limiter> find_limiter(const Observed& seen, const Attribution& attribution,
                                    const Verdict& verdict, const Load& load,
                                    std::span<const std::optional<Gain>> gains) {
  if (verdict.state == State::inconclusive) return std::nullopt;
  const Search search(seen, attribution, load);
  if (verdict.state == State::deadlock || verdict.state == State::stuck)
    return search.limiter_of(*verdict.claim, std::nullopt);
  if (verdict.doubt == Doubt::paused)
    return Limiter{.kind = Limit::overhead, .busy = paused_share(seen.evidence)};
  if (auto limiter = search.by_finding(gains, verdict.level.value_or(0))) return limiter;
  for (const auto next : {&Search::by_quota, &Search::by_imbalance, &Search::by_cpus,
                          &Search::by_busy_thread, &Search::by_full_queue, &Search::by_io}) {
    if (auto limiter = (search.*next)()) return limiter;
  }
  // A lock that is always held is the limit, even if another would bind at once without it.
  for (size_t index = 0; index < gains.size(); ++index) {
    if (attribution.claims[index].proposal.busy_share >= limit::kSaturated)
      return search.limiter_of(index, gains[index]);
  }
  const bool understood = verdict.doubt == Doubt::none || verdict.doubt == Doubt::timers;
  return understood ? search.by_demand() : Limiter{};
}

}  // namespace conclevel
