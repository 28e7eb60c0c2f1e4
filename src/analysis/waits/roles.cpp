// Gives each group of waits one role, with the reason. A role that can lead to an accusation needs
// two witnesses; with one, the role is unknown.
#include "src/analysis/thresholds.h"
#include "src/analysis/waits/observed.h"
#include "src/analysis/waits/sites.h"
#include "src/analysis/waits/vocabulary.h"

namespace conclevel {
namespace {

// On a lock or a pool, hardly anyone but its waiters wakes a waiter. Idle workers also rouse each
// other, but each burst of work begins with a wake from outside.
constexpr double kClosedRing = 0.85;
// A pipeline's stages also wake each other, but seldom do more than this wait at one place.
constexpr size_t kLongestPipeline = 8;
// More than one holder at a time, by more than the error of the estimate.
constexpr double kSeveralHolders = 1.4;
// A channel of tokens has as many tasks past it as it has room for, within the error of sampling.
constexpr double kFullPoolShare = 0.7;
// Less of a thread's life than this in epoll could be a library's passing use of it.
constexpr double kEventLoopSleeps = 0.05;

// A holder that flushes for itself alone wakes one waiter for each flush, and a flush may sleep
// twice.
constexpr double kWakesOfSharedFlush = 1.5;

constexpr double kFewestLooks = 3;

using Reasoned = std::pair<Role, Reason>;

bool is_blocked(const Holders& holders) {
  return holders.blocked_share >= limit::kBlockedHolderShare;
}

// Whether its wake-ups go round in a circle, as a lock's do and a pipeline's do not.
bool wakes_in_circle(const WaitGroup& group) {
  std::set<Pid> ring;
  for (const auto& [waking, seconds] : group.total.wakings) ring.insert(waking.sleeper);
  if (ring.size() > kLongestPipeline) return true;
  for (size_t before = 0; std::exchange(before, ring.size()) != ring.size();) {
    std::set<Pid> fed;
    for (const auto& [waking, seconds] : group.total.wakings) {
      if (ring.contains(waking.waker) && ring.contains(waking.sleeper)) fed.insert(waking.sleeper);
    }
    ring = std::move(fed);
  }
  return !ring.empty();
}

// An idle worker rouses the next from within its own wait. A holder releases somewhere else.
bool wakes_from_within_wait(const Observed& seen, const WaitGroup& group) {
  const auto waits = sites_of(seen.evidence, group.paying_stacks());
  const auto wakes = sites_of(seen.evidence, group.total.stacks_at(StackRole::wake));
  if (waits.empty() || wakes.empty() || waits.front().library || waits.front().line == 0)
    return false;
  const auto gives_back = [&](const Frame& wake) {
    return wake.function == waits.front().function && wake.line > waits.front().line;
  };
  return same_site(waits.front(), wakes.front()) && std::ranges::none_of(wakes, gives_back);
}

// Those who end its waits are its own users, and no producer.
bool woken_by_users(const WaitGroup& group) {
  return group.wakers_also_wait() || group.holders.wakers_inside >= kClosedRing;
}

// Its users let each other through, one at a time.
bool takes_turns(const Observed& seen, const WaitGroup& group) {
  if (group.total.all.handed == 0 || group.broadcasts() || !woken_by_users(group)) return false;
  if (group.holders.wakers_inside >= kClosedRing && group.share_woken_by_waiters() < kClosedRing)
    return true;
  if (!group.per_waiter && !group.tasks) return true;
  return group.share_woken_by_waiters() >= kClosedRing && wakes_in_circle(group) &&
         !wakes_from_within_wait(seen, group);
}

// Whether most of its waits are by threads that also wait in epoll.
bool among_event_loops(const Observed& seen, const WaitGroup& group) {
  double asleep = 0;
  for (const auto& [tid, use] : group.total.threads) {
    double polls = 0;
    const Pid pid = seen.evidence.threads.at(tid).pid;
    const auto& objects = seen.evidence.objects;
    for (auto one = objects.lower_bound({pid, Call::poll, 1});
         one != objects.end() && one->first.pid == pid && one->first.call == Call::poll; ++one) {
      const auto own = one->second.threads.find(tid);
      if (own != one->second.threads.end()) polls += own->second.sleeps;
    }
    if (polls > kEventLoopSleeps * use.sleeps) asleep += use.asleep;
  }
  return asleep > limit::kMost * group.total.all.asleep;
}

// One flush may serve many waiters, who are then woken one after another.
bool shares_io(const Observed& seen, const WaitGroup& group) {
  const Holders& holders = group.holders;
  const bool on_io =
      holders.call != Call::futex && holders.call != Call::sleep && holders.call != Call::poll;
  if (group.broadcasts())
    return (on_io && is_blocked(holders)) || holders.on_io_inside >= limit::kBlockedHolderShare;
  if (holders.call != Call::flush || !is_blocked(holders)) return false;
  double flushes = 0;
  for (const auto& [key, object] : seen.evidence.objects)
    flushes += key.call == Call::flush ? object.all.sleeps : 0;
  return group.total.all.handed >= kWakesOfSharedFlush * flushes;
}

bool woken_by_busy_stage(const Observed& seen, const WaitGroup& group) {
  double held_up = 0;
  for (const auto& [waking, seconds] : group.total.wakings) {
    if (seen.busy_share(waking.waker) >= limit::kSaturated) held_up += seconds;
  }
  return held_up > limit::kMost * group.total.all.asleep;
}

// What is left is waiting for work, unless another stage is behind.
Reasoned role_of_consumer(const Observed& seen, const WaitGroup& group) {
  if (woken_by_busy_stage(seen, group)) return {Role::queue, Reason::busy_stage};
  return {Role::work, Reason::no_work};
}

// Behind a holder that waits for events, a lock only chooses who waits for the next one. A holder
// that waits so for a client, in the middle of its transaction, is another matter.
Reasoned role_of_lock(const Observed& seen, const WaitGroup& group, Reason reason) {
  const Holders& holders = group.holders;
  if (group.can_be_lock() && is_blocked(holders) && holders.call == Call::poll) {
    return {Role::work, Reason::leader};
  }
  const bool several = holders.blocked >= kSeveralHolders && reason == Reason::turns &&
                       ratio(holders.blocked * seen.evidence.seconds, group.handovers()) >=
                           limit::kSwitchesInLongTurn * seen.prices.context_switch;
  return {several ? Role::pool : Role::lock, reason};
}

// Joins, barriers and idle workers also wait for the value that a contended mutex has.
Reasoned role_of_mutex_like(const Observed& seen, const WaitGroup& group) {
  const Evidence& evidence = seen.evidence;
  const StackWeights& stacks = group.paying_stacks();
  const auto names_owner = [&](const auto& entry) {
    const auto& wait = evidence.threads.at(entry.first).wait;
    return wait && wait->owner != 0 && wait->call == Call::futex &&
           std::ranges::count(group.members, wait->object, &ObjectKey::object) > 0;
  };
  const bool own_value = runtime::lock_value_of(evidence.runtimes_of(group.key.pid)) != 0;
  if (group.scattered || own_value || group.total.wait_ops.contains(FutexOp::wait_pi) ||
      group.wakers_also_wait() || group.total.holder_sleep().first == Call::poll ||
      std::ranges::any_of(group.total.threads, names_owner) ||
      named_as(evidence, stacks, Named::lock) ||
      named_as(evidence, group.total.stacks_at(StackRole::wake), Named::release)) {
    return role_of_lock(seen, group, Reason::lock_in_use);
  }
  // A library's own thread, or code whose names say nothing of a lock.
  const auto sites = sites_of(evidence, stacks);
  if (!sites.empty() && (sites.front().library || !sites.front().function.empty())) {
    return role_of_consumer(seen, group);
  }
  return {Role::unknown, Reason::lock_value_only};
}

// Threads that wake each other through a condition variable, a semaphore or words of their own.
Reasoned role_among_peers(const Observed& seen, const WaitGroup& group) {
  const Holders& holders = group.holders;
  const StackWeights& stacks = group.paying_stacks();
  const bool lock_named = named_as(seen.evidence, stacks, Named::lock);
  if (!lock_named && among_event_loops(seen, group)) return {Role::work, Reason::scheduler};
  if (shares_io(seen, group)) return {Role::io, Reason::shared_io};
  // In a pool that runs timers, whoever wakes first rouses the next.
  const bool blocked = is_blocked(holders) && holders.call != Call::futex;
  const bool turns = takes_turns(seen, group);
  if (blocked && turns) return role_of_lock(seen, group, Reason::turns);
  // Waits that are refused, again and again, mean that the word changes hands at great speed.
  const bool racing = seen.per_second(group.total.refused) >= seen.prices.frequent_sleeps() &&
                      group.total.refused > group.total.all.sleeps;
  if (group.switches_rapidly || racing) return role_of_lock(seen, group, Reason::rapid_turns);
  if (named_as(seen.evidence, stacks, Named::barrier)) return {Role::barrier, Reason::broadcast};
  if (lock_named && group.total.all.handed > 0) return role_of_lock(seen, group, Reason::turns);
  const bool counted =
      group.key.call == Call::semaphore || named_as(seen.evidence, stacks, Named::acquire);
  if (turns && counted && holders.working && holders.at_later_lines > 0) {
    return {Role::pool, Reason::turns};
  }
  if (group.total.all.handed > 0 && holders.working) return {Role::unknown, Reason::meetings};
  return {Role::work, Reason::no_work};
}

Reasoned role_of_word(const Observed& seen, const WaitGroup& group) {
  if (group.key.call == Call::file_lock) return role_of_lock(seen, group, Reason::call);
  const runtime::Runtimes runtimes = seen.evidence.runtimes_of(group.key.pid);
  if (group.mutex_like()) return role_of_mutex_like(seen, group);
  if (std::ranges::any_of(runtimes, &runtime::Runtime::parks_tasks)) {
    return {Role::work, Reason::scheduler};
  }
  if (woken_by_users(group)) return role_among_peers(seen, group);
  if (group.total.all.handed > 0) {
    const StackWeights& stacks = group.paying_stacks();
    if (named_as(seen.evidence, stacks, Named::barrier)) return {Role::barrier, Reason::broadcast};
    if (named_as(seen.evidence, stacks, Named::send)) return {Role::queue, Reason::full_queue};
  }
  return role_of_consumer(seen, group);
}

// A queue of connections is waited on just as a queue of jobs is. But what is taken is given back.
bool is_pool_of_tokens(const Observed& seen, const WaitGroup& group) {
  const TaskWaits& tasks = *group.tasks;
  const Holders& holders = group.holders;
  const double waiters = seen.per_second(group.seconds());
  if (group.goroutine_seconds() > 0) {
    return tasks.capacity > 0 && tasks.turns > 0 && waiters >= 1 &&
           holders.at_later_lines >= kFullPoolShare * tasks.capacity;
  }
  if (tasks.activity == Activity::permit)
    return group.total.all.handed > 0 && woken_by_users(group);
  return takes_turns(seen, group) && holders.at_later_lines > 0 &&
         (is_blocked(holders) || (waiters >= 1 && !group.switches_rapidly));
}

Reasoned role_of_tasks(const Observed& seen, const WaitGroup& group) {
  const TaskWaits& tasks = *group.tasks;
  const bool moves = group.handovers() > 0;
  switch (tasks.activity) {
    case Activity::lock:
      return {Role::lock, Reason::runtime};
    case Activity::timer:
      return {Role::timer, Reason::runtime};
    case Activity::io:
      return {Role::io, Reason::runtime};
    case Activity::paused:
      return {Role::barrier, Reason::paused};
    case Activity::idle:
      return {Role::work, Reason::runtime};
    case Activity::join:
      return {moves ? Role::barrier : Role::work, Reason::runtime};
    case Activity::send:
      // A queue's two ends wake each other, so only a goroutine's channel can be seen to be a pool.
      if (group.goroutine_seconds() == 0 || !is_pool_of_tokens(seen, group)) {
        return {Role::queue, Reason::full_queue};
      }
      return {Role::pool, Reason::turns};
    default:
      if (is_pool_of_tokens(seen, group)) return {Role::pool, Reason::turns};
      if (tasks.activity == Activity::permit && group.goroutine_seconds() > 0 && moves &&
          tasks.capacity == 0) {
        return {Role::pool, Reason::runtime};
      }
      if (tasks.activity == Activity::permit && group.goroutine_seconds() > 0 && !moves)
        return {Role::queue, Reason::full_queue};
      if (group.goroutine_seconds() == 0 && group.wakers_also_wait() && group.switches_rapidly) {
        return {Role::lock, Reason::rapid_turns};
      }
      return role_of_consumer(seen, group);
  }
}

// A thread that sleeps until a flag is set is idle. Pollers get out of their loop, and compete.
bool polls(const Observed& seen, const WaitGroup& group) {
  if (!group.retries && !named_as(seen.evidence, group.where, Named::retry)) return false;
  if (group.goroutine_seconds() > 0)
    return seen.per_second(group.seconds()) > 1 && group.tasks->turns > 0;
  const auto sleepers = std::ranges::count_if(
      group.total.threads, [](const auto& use) { return use.second.sleeps > 0; });
  double elsewhere = -group.total.all.asleep;
  double busy = 0;
  for (const auto& [tid, use] : group.total.threads) {
    elsewhere += seen.evidence.threads.at(tid).alive;
    busy += seen.busy_share(tid);
  }
  return sleepers > 1 && std::max(busy, seen.per_second(elsewhere)) >= limit::kIdleLoad;
}

// No hook times a goroutine's wait, so one look at a passing queue would stand for many
// milliseconds.
bool is_glimpsed(const Observed& seen, const WaitGroup& group) {
  if (group.goroutine_seconds() == 0 || group.tasks->lock == nullptr ||
      group.cells.samples() >= limit::kHotLineSamples)
    return false;
  const double looks = group.tasks->lock->looks;
  return looks < kFewestLooks &&
         looks < limit::kMost * seen.evidence.processes.at(group.key.pid).looks;
}

Reasoned role_of_call(const Observed& seen, const WaitGroup& group) {
  const WaitUse& all = group.total.all;
  const bool from_inside = all.handed_seconds > limit::kMost * all.asleep;
  switch (group.key.call) {
    case Call::kernel_lock:
      return {Role::lock, Reason::call};
    case Call::sleep:
      return {Role::timer, Reason::call};
    case Call::child:
      return {Role::work, Reason::call};
    case Call::write:
      return from_inside ? Reasoned{Role::queue, Reason::full_queue}
                         : Reasoned{Role::io, Reason::call};
    case Call::poll:
    case Call::read:
      if (from_inside) return role_of_consumer(seen, group);
      return {group.key.call == Call::poll && group.key.object != 0 ? Role::work : Role::io,
              Reason::call};
    default:
      return {Role::io, Reason::call};
  }
}

}  // namespace

Reasoned role_of(const Observed& seen, const WaitGroup& group) {
  if (is_glimpsed(seen, group)) return {Role::unknown, Reason::glimpsed};
  const bool parked = group.tasks && group.tasks->activity == Activity::idle;
  if (group.known != nullptr && !parked) {
    if (group.known->role == Role::lock) return role_of_lock(seen, group, Reason::runtime);
    return {group.known->role, Reason::runtime};
  }
  const Reasoned found = group.tasks           ? role_of_tasks(seen, group)
                         : group.can_be_lock() ? role_of_word(seen, group)
                                               : role_of_call(seen, group);
  if (found.first == Role::timer && polls(seen, group)) return {Role::poll, Reason::retries};
  return found;
}

}  // namespace conclevel
