#include "src/analysis/wait_groups.h"

#include <algorithm>

#include "src/analysis/sites.h"
#include "src/analysis/thresholds.h"

namespace conclevel {
namespace {

double busyness(const WaitObject& object) {
  return object.all.sleeps + object.all.waits + object.all.wakes;
}

void absorb(WaitGroup& into, WaitGroup&& other, const Evidence& evidence) {
  if (busyness(other.total) > busyness(evidence.objects.at(into.key))) into.key = other.key;
  into.members.insert(into.members.end(), other.members.begin(), other.members.end());
  into.total += other.total;
  if (into.known == nullptr) into.known = other.known;
}

// A condition variable and a reader-writer lock each have two futex words, side by side. The names
// of a variable's words leave its insides out, so they are equal.
bool same_variable(const Evidence& evidence, const WaitGroup& group, const WaitGroup& next) {
  const ObjectKey& last = group.members.back();
  if (last.call != Call::futex || next.key.call != Call::futex || last.pid != next.key.pid ||
      last.object == 0) {
    return false;
  }
  if (group.known != nullptr && group.known == next.known && !group.known->symbol.empty())
    return true;
  const std::string name = place_at(evidence, last.pid, last.object).name;
  const std::string next_name = place_at(evidence, last.pid, next.key.object).name;
  if (!name.empty() && name == next_name) return true;
  return group.members.size() == 1 && next.key.object - last.object == 4 &&
         !(group.mutex_like() && next.mutex_like());
}

std::vector<WaitGroup> group_by_variable(const Evidence& evidence) {
  std::vector<WaitGroup> groups;
  for (const auto& [key, object] : evidence.objects) {
    WaitGroup group{.key = key, .members = {key}, .total = object};
    const std::string name =
        key.call == Call::futex ? place_at(evidence, key.pid, key.object).name : "";
    if (key.call == Call::futex || object.all.handed > 0) {
      group.known = known_lock(evidence, group.paying_stacks(), name);
    }
    if (!groups.empty() && same_variable(evidence, groups.back(), group)) {
      absorb(groups.back(), std::move(group), evidence);
    } else {
      groups.push_back(std::move(group));
    }
  }
  return groups;
}

// A queued lock, or a runtime that parks threads, gives each waiter something of its own to sleep
// on. Those with one sleeper are candidates for being one object.
struct PrivateWait {
  bool hurried = false;  // its thread is woken by others, and soon sleeps again
  std::vector<Frame> sites;
  WaitGroup group;
};

std::optional<PrivateWait> as_private(const Evidence& evidence, WaitGroup& group) {
  const WaitUse& all = group.total.all;
  const auto sleepers = std::ranges::count_if(
      group.total.threads, [](const auto& entry) { return entry.second.sleeps > 0; });
  if (sleepers != 1 || all.handed == 0 || group.mutex_like()) return std::nullopt;
  if (group.known != nullptr && !group.known->symbol.empty()) return std::nullopt;
  const bool hurried =
      group.known != nullptr || (group.run_between_sleeps(evidence) <= limit::kBriefRun &&
                                 all.handed >= limit::kHandoffWakeups * all.sleeps);
  const StackWeights& stacks = group.total.stacks_at(StackRole::sleep);
  if (!hurried && (stacks.empty() || known_idle(evidence, stacks))) return std::nullopt;
  auto sites = sites_of(evidence, stacks);
  return PrivateWait{hurried, std::move(sites), std::move(group)};
}

// Not every word has a stack. One without joins the busiest of its kind, unless that is a known
// lock, all of whose sleeps are charged.
bool belongs_with(const PrivateWait& home, const PrivateWait& other) {
  if (home.group.key.call != other.group.key.call || home.hurried != other.hurried ||
      home.group.known != other.group.known) {
    return false;
  }
  return other.sites.empty() || same_site(home.sites.front(), other.sites.front());
}

// Private words on which threads wait at the same place in the code are one object. Idle threads
// may park at the same place as a convoy, so the hurried and the unhurried are kept apart.
void group_by_site(const Evidence& evidence, std::vector<WaitGroup>& groups) {
  std::vector<PrivateWait> candidates;
  std::vector<WaitGroup> rest;
  for (WaitGroup& group : groups) {
    if (auto candidate = as_private(evidence, group)) {
      candidates.push_back(std::move(*candidate));
    } else {
      rest.push_back(std::move(group));
    }
  }
  std::ranges::stable_sort(candidates, std::greater{}, [](const PrivateWait& one) {
    return std::pair(!one.sites.empty(), busyness(one.group.total));
  });
  std::vector<PrivateWait> merged;
  for (PrivateWait& candidate : candidates) {
    const auto home =
        std::ranges::find_if(merged, [&](const auto& one) { return belongs_with(one, candidate); });
    if (home == merged.end()) {
      merged.push_back(std::move(candidate));
    } else {
      home->group.per_waiter = true;
      absorb(home->group, std::move(candidate.group), evidence);
    }
  }
  for (PrivateWait& one : merged) rest.push_back(std::move(one.group));
  groups = std::move(rest);
}

// A cost spread over thousands of locks is still a cost.
void group_scattered(const Evidence& evidence, double sample_seconds,
                     std::vector<WaitGroup>& groups) {
  const double minor = limit::kMinorWordShare * evidence.samples * sample_seconds;
  const auto is_major = [&](const WaitGroup& group) {
    const WaitUse& all = group.total.all;
    if (group.key.call != Call::futex || (all.asleep > 0 && !group.is_lock())) return true;
    return group.key.object != 0 && (all.samples * sample_seconds + all.asleep >= minor ||
                                     group.total.longest >= limit::kNotableStall);
  };
  const auto minors = std::stable_partition(groups.begin(), groups.end(), is_major);
  if (static_cast<size_t>(groups.end() - minors) <= limit::kManyWords) return;
  WaitGroup many = std::move(*minors);
  for (auto next = minors + 1; next != groups.end(); ++next)
    absorb(many, std::move(*next), evidence);
  many.scattered = true;
  many.known = nullptr;
  groups.erase(minors, groups.end());
  groups.push_back(std::move(many));
}

}  // namespace

bool WaitGroup::mutex_like() const {
  if (total.wait_ops.contains(FutexOp::wait_pi)) return true;
  if (ratio(total.seen_lock_values, total.seen_waits) < limit::kLockValueShare) return false;
  // Counters are waited on through the bitset operation, and an idle one may rest at 2.
  // One that is woken again and again moves on.
  return total.wait_ops.contains(FutexOp::wait) ||
         (total.seen_events >= limit::kAmpleEvents && total.all.handed + total.refused > 0);
}

bool WaitGroup::mutual() const {
  double by_waiters = 0;
  double by_anyone = 0;
  for (const auto& [tid, use] : total.threads) {
    const double wakes = std::max(use.woke, use.wakes);
    by_anyone += wakes;
    if (std::max(use.sleeps, use.waits) >= limit::kTakesTurns * wakes) by_waiters += wakes;
  }
  return ratio(by_waiters, by_anyone) >= 0.5;
}

double WaitGroup::run_between_sleeps(const Evidence& evidence) const {
  double weighted = 0;
  for (const auto& [tid, use] : total.threads) {
    const ThreadEvidence& thread = evidence.threads.at(tid);
    // While a hypervisor keeps its partners away, a thread races through the lock alone. That time
    // in the lock is not work between sleeps.
    const double in_lock = ratio(thread.atomic_samples + use.samples, thread.samples);
    const double work = thread.running * (1 - std::min({1.0, in_lock, evidence.steal_ratio()}));
    weighted += use.sleeps * work / std::max(1.0, thread.voluntary);
  }
  return ratio(weighted, total.all.sleeps);
}

bool WaitGroup::brisk(const Evidence& evidence) const {
  const double from_inside = key.call == Call::futex ? 0.5 : limit::kHandoffWakeups;
  return total.all.handed >= limit::kFrequentSleeps * evidence.seconds &&
         total.all.handed >= from_inside * total.all.sleeps &&
         run_between_sleeps(evidence) <= limit::kBriefRun;
}

double WaitGroup::woken_per_wake() const {
  return ratio(total.woken, total.all.wakes - total.empty_wakes);
}

const StackWeights& WaitGroup::paying_stacks() const {
  const StackWeights& asleep = total.stacks_at(StackRole::sleep);
  return asleep.empty() ? total.stacks_at(StackRole::call) : asleep;
}

std::vector<WaitGroup> group_waits(const Evidence& evidence, double sample_seconds) {
  std::vector<WaitGroup> groups = group_by_variable(evidence);
  group_by_site(evidence, groups);
  group_scattered(evidence, sample_seconds, groups);
  // A busy condition variable is judged before the mutex that it may take with it.
  std::ranges::stable_sort(groups, std::greater{}, [](const WaitGroup& group) {
    return std::pair(!group.mutex_like(), group.total.all.sleeps);
  });
  return groups;
}

}  // namespace conclevel
