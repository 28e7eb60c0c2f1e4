#include "src/analysis/graph/gain.h"

#include <cmath>
#include <limits>

#include "src/analysis/waits/lock_use.h"

namespace conclevel {
namespace {

constexpr double kNoCeiling = std::numeric_limits<double>::infinity();
// The range. Two runs of one program differ by about the first. The others are added for each
// doubling: the further a prediction reaches, the more an operation's cost changes on the way, and
// it mostly falls.
constexpr double kRunToRunSpread = 0.09;
constexpr double kFallPerDoubling = 0.025;
constexpr double kRisePerDoubling = 0.10;
// What is behind a pool or a blocked holder may slow down under the added load.
constexpr double kBackEndSlowdown = 1.15;
// Threads whose own work is less than this share of all are bystanders.
constexpr double kBystandersShare = 0.2;

// A busy service still sleeps for some of its requests.
constexpr double kMostSavedOnSwitches = 0.4;
// Beside a costly operation the rest of the code runs with cold caches and an empty pipeline, and a
// sample that is due to the operation may land on it. So little of it may be left after the fix.
constexpr double kCostlyOperations = 0.3;  // of CPU time
constexpr double kLeastOfRestLeft = 0.25;

// The rest of such a thread's time is the loop around the call.
constexpr double kOnlyYields = 0.7;

struct Ceiling {
  double times = kNoCeiling;
  Limit limit = Limit::unknown;

  void lower_to(double other, Limit by) {
    if (other < times) *this = {other, by};
  }
};

double over(double capacity, double used) {
  return used > 0 ? capacity / used : kNoCeiling;
}

// On full CPUs threads seldom sleep, so what their sleeps cost now is saved. Clients on the same
// machine save as much, but need more CPU time when they are served faster.
void lower_to_cpus(const Load& load, double useful, Ceiling& ceiling) {
  const double removed = std::max(0.0, load.working - useful);
  const double saved = load.cpus_are_full() ? 0
                                            : std::clamp(ratio(load.switching - removed, useful),
                                                         0.0, kMostSavedOnSwitches);
  const double free = std::max(load.cpus - load.others, load.working + load.polling) + load.clients;
  ceiling.lower_to(over(free, (useful + load.clients) * (1 - saved)),
                   load.by_quota ? Limit::quota : Limit::cpu);
}

// An interpreter with a global lock has one CPU for its own code, in each process. Its threads let
// go of that lock to sleep on another.
void lower_to_interpreter(const Observed& seen, Ceiling& ceiling) {
  std::map<Pid, double> in_futex_calls;
  for (const WaitGroup& group : seen.groups) {
    if (group.key.call != Call::futex) continue;
    for (const auto& [tid, use] : group.total.threads) in_futex_calls[tid] += use.samples;
  }
  std::map<Pid, double> alone;
  for (const auto& [tid, thread] : seen.evidence.threads) {
    const runtime::Runtimes runtimes = seen.evidence.runtimes_of(thread.pid);
    if (std::ranges::any_of(runtimes, &runtime::Runtime::runs_in_parallel)) continue;
    for (const runtime::Runtime* runtime : runtimes) {
      if (runtime->runs_alone == nullptr) continue;
      double samples = 0;
      for (const auto& [stack, weight] : thread.ran_in) {
        if (runtime->runs_alone(seen.evidence.stacks()[stack])) samples += weight;
      }
      const double working = thread.running * (1 - ratio(in_futex_calls[tid], thread.samples));
      alone[thread.pid] += seen.per_second(working) * ratio(samples, weight_of(thread.ran_in));
    }
  }
  for (const auto& [pid, cpus] : alone) ceiling.lower_to(over(1, cpus), Limit::lock);
}

// The teams that wake these threads or are woken by them must keep up.
void lower_to_stages(const Observed& seen, const Load& load, const std::set<Pid>& fixed,
                     const std::map<Pid, double>& cpu_removed, Ceiling& ceiling) {
  std::set<size_t> linked;
  for (const WaitGroup& group : seen.groups) {
    for (const auto& [waking, seconds] : group.total.wakings) {
      if (fixed.contains(waking.sleeper)) linked.insert(load.team_of.at(waking.waker));
      if (fixed.contains(waking.waker)) linked.insert(load.team_of.at(waking.sleeper));
    }
  }
  for (const size_t team : linked) {
    double busy = 0;
    double threads = 0;
    for (const Pid tid : load.teams[team].threads) {
      const ThreadLoad& own = load.threads.at(tid);
      const auto removed = cpu_removed.find(tid);
      if (tid == kBriefThreads || (fixed.contains(tid) && removed == cpu_removed.end())) continue;
      // A stage that is fed from inside does its I/O for each item. Another may be waiting for a
      // request.
      const bool fed = own.idle_inside > limit::kMaterialShare * own.alive && !fixed.contains(tid);
      busy += own.working + (fed ? own.blocked : 0) -
              (removed == cpu_removed.end() ? 0 : removed->second);
      threads += own.alive;
    }
    ceiling.lower_to(over(threads, busy), Limit::thread);
  }
}

void lower_to_other_locks(const Observed& seen, const Attribution& attribution, const Claim* fixed,
                          Ceiling& ceiling) {
  for (const Claim& other : attribution.claims) {
    const Proposal& proposal = other.proposal;
    if (&other == fixed || !proposal.busy_share || !proposal.hold_seconds || !proposal.group)
      continue;
    const runtime::KnownWait* kind = seen.groups[*proposal.group].known;
    const bool same_lock = fixed != nullptr && fixed->proposal.group && kind != nullptr &&
                           !kind->title.empty() &&
                           kind == seen.groups[*fixed->proposal.group].known;
    if (same_lock) continue;
    // A few waits say too little of how busy a lock is.
    if (seen.per_second(other.seconds) < limit::kIdleLoad) continue;
    ceiling.lower_to(over(1, *proposal.busy_share),
                     proposal.pattern == Pattern::exhausted_pool ? Limit::pool : Limit::lock);
  }
}

Gain with_range(const Ceiling& ceiling, double error = 0, double slowdown = 1) {
  const double expected = std::max(1.0, ceiling.times);
  const double spread = 1 + kRunToRunSpread + error;
  const double doublings = std::log2(expected);
  return {{expected, expected / ((spread + kFallPerDoubling * doublings) * slowdown),
           expected * (spread + kRisePerDoubling * doublings)},
          ceiling.limit};
}

// What the affected tasks do when they are not idle, and how much of that the fix removes.
struct Removal {
  double engaged = 0;
  double removed = 0;
  double blocked = 0;
  double cpu = 0;
  std::map<Pid, double> cpu_by_thread;
};

Charge charge_of(const Claim& claim, Pid tid) {
  const auto own = claim.charges.find(tid);
  return own == claim.charges.end() ? Charge{} : own->second;
}

double spinning_in_kernel(const Observed& seen, const Charge& charge, const ThreadLoad& load) {
  return std::max(0.0, seen.per_second(charge.in_kernel_lock) - load.blocked);
}

Removal removal_by(const Observed& seen, const Load& load, const Claim& claim,
                   const std::set<Pid>& affected) {
  Removal removal;

  // Samples are few, so a thread's own count is scaled to its own CPU time.
  const auto share_of = [&](Pid tid) {
    const Charge charge = charge_of(claim, tid);
    return ratio(charge.user_samples + charge.kernel_samples,
                 seen.evidence.threads.at(tid).samples);
  };
  double by_others = 0;
  for (const auto& [tid, own] : load.threads)
    by_others += share_of(tid) < limit::kMost ? own.working : 0;
  const bool others_work = by_others >= limit::kIdleLoad;
  double most_left = 0;
  for (const Pid tid : affected) {
    const ThreadLoad& own = load.threads.at(tid);
    const Charge charge = charge_of(claim, tid);
    const double share = share_of(tid);
    // A thread that only yields, while others work, has nothing but its loop for the rest.
    const bool idles =
        claim.proposal.pattern == Pattern::yield_loop && share >= kOnlyYields && others_work;
    const double removable = idles ? 1 : (1 - claim.proposal.cpu_share_left) * share;
    const double cpu = std::min(own.working, spinning_in_kernel(seen, charge, own) +
                                                 removable * (own.working + own.polling));
    removal.cpu += removal.cpu_by_thread[tid] = cpu;
    most_left = std::max(most_left, own.working + own.blocked - cpu);
  }
  for (const auto& [tid, cpu] : removal.cpu_by_thread) {
    const ThreadLoad& own = load.threads.at(tid);
    const Charge charge = charge_of(claim, tid);
    const bool only_calls = claim.proposal.waits_for_work && charge.asleep == 0;
    if (only_calls && own.working + own.blocked - cpu < kBystandersShare * most_left) continue;
    // Threads that hand tiny items on wait for each other's wake-ups, which go with the hand-offs.
    const double waits = seen.per_second(charge.queued) + (only_calls ? own.idle_inside : 0);
    removal.engaged += own.working + own.blocked + own.held_up + waits;
    removal.removed += cpu + waits + seen.per_second(charge.asleep + charge.in_kernel_lock) -
                       spinning_in_kernel(seen, charge, own);
    removal.blocked += own.blocked;
  }
  if (claim.goroutine_seconds > 0) {
    removal.cpu =
        seen.per_second(claim.samples * seen.sample_seconds) * (1 - claim.proposal.cpu_share_left);
    removal.engaged = count_users(seen, seen.groups[*claim.proposal.group]);
    removal.removed = seen.per_second(claim.goroutine_seconds) + removal.cpu;
    removal.blocked = removal.engaged - removal.removed - load.working;
  }
  return removal;
}

}  // namespace

std::set<Pid> affected_by(const Observed& seen, const Claim& claim) {
  const auto seconds = [&](const Charge& charge) {
    return (charge.user_samples + charge.kernel_samples) * seen.sample_seconds + charge.asleep +
           charge.queued + charge.in_kernel_lock;
  };
  const double notable =
      limit::kMaterialShare * ratio(claim.seconds - claim.goroutine_seconds, claim.charges.size());
  std::set<Pid> affected;
  for (const auto& [tid, charge] : claim.charges) {
    if (seconds(charge) > notable) affected.insert(tid);
  }
  for (const size_t index : claim.groups) {
    const WaitObject& total = seen.groups[index].total;
    for (const auto& [tid, use] : total.threads) {
      if (use.woke > limit::kMaterialShare * total.all.woke) affected.insert(tid);
    }
  }
  return affected;
}

std::optional<Gain> gain_of(const Observed& seen, const Attribution& attribution, const Load& load,
                            const Claim& claim) {
  const Proposal& proposal = claim.proposal;
  if (proposal.pattern == Pattern::deadlock || proposal.pattern == Pattern::stuck_lock)
    return std::nullopt;
  // Nothing says what the jobs in an unseen queue would do.
  if (proposal.pattern == Pattern::exhausted_pool && proposal.tasks_unseen) return std::nullopt;
  const std::set<Pid> affected = affected_by(seen, claim);
  const Removal removal = removal_by(seen, load, claim, affected);
  // Less than one sample's worth may be left, but not nothing.
  const double least = seen.per_second(seen.sample_seconds);
  const double useful = std::max(least, load.working - removal.cpu);
  // Whoever holds a lock is at work, whatever it seems to be waiting for.
  const WaitGroup* group = proposal.group ? &seen.groups[*proposal.group] : nullptr;
  const bool held = group != nullptr && proposal.hold_seconds && !proposal.tasks_unseen;
  const double holders = held ? std::max(*proposal.busy_share, group->holders.blocked) : 0;
  const double rest = std::max({least, holders, removal.engaged - removal.removed});

  Ceiling ceiling;
  // Threads that do next to none of the work, as idle spinners, hold up nothing but a CPU.
  const bool bystanders =
      claim.goroutine_seconds == 0 && rest < kBystandersShare * useful && !load.cpus_are_full();
  // Given enough work, a scheduler has as many tasks as it can run.
  const double tasks = proposal.tasks_unseen ? ratio(affected.size(), std::max(least, useful))
                                             : 1 + removal.removed / rest;
  ceiling.lower_to(bystanders ? 1 : tasks,
                   removal.blocked > limit::kMost * rest ? Limit::io : Limit::thread);
  lower_to_cpus(load, useful, ceiling);
  // Those who queue for a lock share its work out anew, however unevenly they get it now.
  lower_to_stages(seen, load, affected,
                  proposal.waits_for_work ? removal.cpu_by_thread : std::map<Pid, double>{},
                  ceiling);

  const bool on_interpreter = group != nullptr && group->is_interpreter_lock();
  // The way round an interpreter's lock is more processes, which have other locks of their own too.
  if (!on_interpreter || proposal.pattern == Pattern::blocked_holder) {
    lower_to_other_locks(seen, attribution, &claim, ceiling);
    lower_to_interpreter(seen, ceiling);
  }
  // What pollers wait for is still held by one at a time, and they may do all their work with it.
  if (proposal.pattern == Pattern::sleep_polling) ceiling.lower_to(over(1, useful), Limit::lock);
  if (ceiling.times == kNoCeiling) return std::nullopt;

  // What is left of the CPU time is a difference of sampled figures. Where tasks will spend their
  // time on I/O, little hangs on it.
  const bool waits = ceiling.limit == Limit::io;
  const double error = (waits ? std::min(1.0, load.working / rest) : 1) *
                       ratio(removal.cpu, load.working) /
                       std::sqrt(std::max(1.0, ratio(useful, least)));
  const bool has_back_end = proposal.pattern == Pattern::exhausted_pool ||
                            proposal.pattern == Pattern::blocked_holder || proposal.tasks_unseen;
  Gain gain = with_range(ceiling, error, has_back_end ? kBackEndSlowdown : 1);
  if (!waits && removal.cpu >= kCostlyOperations * load.working &&
      gain.speedup.expected >= kWorthwhileGain)
    gain.speedup.high /= kLeastOfRestLeft;
  return gain;
}

Gain gain_of_spreading(const Observed& seen, const Attribution& attribution, const Load& load,
                       const std::set<Pid>& threads) {
  Ceiling ceiling;
  lower_to_cpus(load, std::max(load.working, limit::kIdleLoad), ceiling);
  lower_to_stages(seen, load, threads, {}, ceiling);
  lower_to_other_locks(seen, attribution, nullptr, ceiling);
  lower_to_interpreter(seen, ceiling);
  return with_range(ceiling);
}

Gain gain_of_balancing(const Observed& seen, const Attribution& attribution, const Load& load,
                       const std::set<Pid>& threads) {
  Ceiling ceiling;
  double alive = 0;
  double busy = 0;
  for (const Pid tid : threads) {
    const ThreadLoad& own = load.threads.at(tid);
    // One that only starts the others and waits for them takes no share of the work.
    if (own.working + own.blocked < limit::kIdleLoad * own.alive) continue;
    alive += own.alive;
    busy += own.working + own.blocked;
  }
  ceiling.lower_to(over(alive, busy), Limit::thread);
  lower_to_cpus(load, std::max(load.working, limit::kIdleLoad), ceiling);
  lower_to_other_locks(seen, attribution, nullptr, ceiling);
  lower_to_interpreter(seen, ceiling);
  return with_range(ceiling);
}

Gain gain_of_lifting_quota(const Observed& seen, const Load& load) {
  double wanted = 0;
  for (const auto& [tid, thread] : seen.evidence.threads) wanted += seen.busy_share(tid);
  const int allowed = seen.allowed_cpus();
  const double used = std::max(load.working + load.polling, limit::kIdleLoad);
  Ceiling ceiling;
  ceiling.lower_to(allowed / used, Limit::cpu);
  ceiling.lower_to(wanted / used, Limit::thread);
  return with_range(ceiling);
}

}  // namespace conclevel
