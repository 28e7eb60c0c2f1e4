// Joins the words and descriptors that make up one thing.
#include "src/analysis/thresholds.h"
#include "src/analysis/waits/observed.h"
#include "src/analysis/waits/sites.h"

namespace conclevel {
namespace {

// With more busy futex words than this, the minor ones are judged as one.
constexpr size_t kManyWords = 32;
constexpr double kMinorWordShare = 0.02;
// A lock that a runtime builds from several mutexes and condition variables spans no more.
constexpr Address kBuiltLockBytes = 256;
// A descriptor also serves for ordinary I/O, which may well be the commoner sleep on it.
constexpr double kKnownShareOfDescriptor = 0.15;

double busyness(const WaitGroup& group) {
  const WaitUse& all = group.total.all;
  return all.sleeps + all.waits + all.wakes;
}

void absorb(WaitGroup& into, WaitGroup&& other) {
  const bool busier = busyness(other) > busyness(into) / std::max<size_t>(1, into.members.size());
  if (!into.tasks && (busier || other.tasks)) into.key = other.key;
  into.members.insert(into.members.end(), other.members.begin(), other.members.end());
  into.total += other.total;
  if (into.tasks && other.tasks) {
    using T = TaskWaits;
    for (const auto field : {&T::goroutine_seconds, &T::dormant_seconds, &T::turns, &T::sightings,
                             &T::fair_sightings}) {
      *into.tasks.*field += *other.tasks.*field;
    }
    into.tasks->longest = std::max(into.tasks->longest, other.tasks->longest);
  }
  // A runtime's own frames say more than the native ones beneath them.
  if (other.tasks && !into.tasks) into.where.clear();
  if (other.tasks || !into.tasks) add_stacks(into.where, other.where);
  if (!into.tasks) into.tasks = std::move(other.tasks);
  if (into.known == nullptr) into.known = other.known;
}

void recognise(const Evidence& evidence, WaitGroup& group) {
  const StackWeights& stacks = group.paying_stacks();
  const bool descriptor = !group.can_be_lock() && !group.tasks && group.key.object != 0;
  group.scheduler =
      commonest_fact(evidence, group.where, &StackStore::Entry::scheduler, limit::kMost);
  if (group.key.call == Call::futex || group.tasks) {
    group.known = known_by_name(evidence, group.key.pid, group.key.object);
  }
  if (group.known != nullptr || (descriptor && group.total.all.handed == 0)) return;
  group.known = commonest_fact(evidence, stacks, &StackStore::Entry::known,
                               descriptor ? kKnownShareOfDescriptor : limit::kMost);
  if (group.known != nullptr && group.known->call.value_or(group.key.call) != group.key.call) {
    group.known = nullptr;
  }
  if (!descriptor || group.known == nullptr) return;
  std::erase_if(group.total.stacks_at(StackRole::sleep), [&](const auto& entry) {
    return evidence.stacks().entry(entry.first).known != group.known;
  });
}

// A condition variable and a reader-writer lock each have two futex words, side by side. The names
// of a variable's words leave its insides out, so they are equal.
bool same_variable(const Evidence& evidence, const WaitGroup& group, const WaitGroup& next) {
  if (group.tasks || next.tasks) return false;
  const ObjectKey& last = group.members.back();
  if (last.call != Call::futex || next.key.call != Call::futex || last.pid != next.key.pid ||
      last.object == 0) {
    return false;
  }
  const std::string name = place_at(evidence, last.pid, last.object).name;
  if (!name.empty() && name == place_at(evidence, last.pid, next.key.object).name) return true;
  return group.members.size() == 1 && next.key.object - last.object == sizeof(std::uint32_t) &&
         !(group.mutex_like() && next.mutex_like());
}

void join_variables(const Evidence& evidence, std::vector<WaitGroup>& groups) {
  std::vector<WaitGroup> joined;
  for (WaitGroup& group : groups) {
    if (!joined.empty() && same_variable(evidence, joined.back(), group)) {
      absorb(joined.back(), std::move(group));
    } else {
      joined.push_back(std::move(group));
    }
  }
  groups = std::move(joined);
}

bool is_single(const WaitGroup& group) {
  return group.known != nullptr && group.known->single;
}

// What a runtime knows to be one object, though it is waited for on several words or at several
// places.
void join_known(std::vector<WaitGroup>& groups) {
  for (const WaitGroup& lock : groups) {
    if (!lock.tasks || !is_single(lock)) continue;
    for (WaitGroup& word : groups) {
      if (!word.tasks && word.key.call == Call::futex && word.key.pid == lock.key.pid &&
          word.key.object - lock.key.object < kBuiltLockBytes) {
        word.known = lock.known;
      }
    }
  }
  using Identity = std::tuple<Pid, const runtime::KnownWait*, Activity, Address>;
  std::map<Identity, size_t> homes;
  std::vector<WaitGroup> joined;
  for (WaitGroup& group : groups) {
    std::optional<Identity> identity;
    if (is_single(group)) {
      identity = {group.key.pid, group.known, Activity::unknown, 0};
    } else if (group.tasks && group.tasks->objects.size() == 1 && group.key.object != 0) {
      identity = {group.key.pid, group.known, group.tasks->activity, group.key.object};
    } else if (group.tasks && group.known != nullptr && group.known->role == Role::pool) {
      identity = {group.key.pid, group.known, group.tasks->activity, 0};
    }
    const size_t home =
        identity ? homes.try_emplace(*identity, joined.size()).first->second : joined.size();
    if (home == joined.size()) {
      joined.push_back(std::move(group));
    } else {
      absorb(joined[home], std::move(group));
    }
  }
  groups = std::move(joined);
}

// A reader may fail to tell which lock a task waits for. Most likely it is the one that others wait
// for at the same place.
void join_unplaced_locks(const Evidence& evidence, std::vector<WaitGroup>& groups) {
  const auto place_of = [&](const WaitGroup& group) -> std::optional<size_t> {
    if (!group.tasks || group.tasks->activity != Activity::lock || group.where.empty())
      return std::nullopt;
    return evidence.stacks().entry(*commonest_stack(evidence, group.where)).place;
  };
  for (WaitGroup& stray : groups) {
    const auto place = stray.key.object == 0 ? place_of(stray) : std::nullopt;
    if (!place) continue;
    WaitGroup* home = nullptr;
    for (WaitGroup& lock : groups) {
      const bool fits =
          lock.key.object != 0 && lock.key.pid == stray.key.pid && place_of(lock) == place;
      if (fits && (home == nullptr || lock.seconds() > home->seconds())) home = &lock;
    }
    if (home != nullptr) absorb(*home, std::exchange(stray, {}));
  }
  std::erase_if(groups,
                [](const WaitGroup& group) { return group.members.empty() && !group.tasks; });
}

// A queued lock, or a runtime that parks threads, gives each waiter something of its own to sleep
// on. Those with one sleeper are candidates for being one object.
struct PrivateWait {
  bool hurried = false;  // its thread is woken by others, and soon sleeps again
  std::optional<size_t> place;
  std::set<Pid> threads;  // its sleepers and their wakers
  WaitGroup group;
};

std::optional<PrivateWait> as_private(const Observed& seen, WaitGroup& group) {
  const WaitUse& all = group.total.all;
  const auto sleepers = std::ranges::count_if(
      group.total.threads, [](const auto& entry) { return entry.second.sleeps > 0; });
  const bool roused = group.key.call == Call::poll && group.total.together > 0;
  if (sleepers != 1 || (all.handed == 0 && !roused) || group.mutex_like() || group.tasks ||
      is_single(group)) {
    return std::nullopt;
  }
  measure_switching(seen, group);
  PrivateWait wait;
  wait.hurried = (group.known != nullptr && group.known->role != Role::work) ||
                 (group.run_between_sleeps <= seen.prices.brief_run() &&
                  (roused || all.handed >= limit::kHandoffWakeups * all.sleeps));
  const StackWeights& stacks = group.total.stacks_at(StackRole::sleep);
  if (const auto stack = commonest_stack(seen.evidence, stacks.empty() ? group.where : stacks)) {
    wait.place = seen.evidence.stacks().entry(*stack).place;
  }
  for (const auto& [tid, use] : group.total.threads) wait.threads.insert(tid);
  for (const auto& [pid, seconds] : group.total.woken_by_others) wait.threads.insert(pid);
  if (roused && all.handed == 0) wait.threads.insert(-1);  // whatever is outside
  wait.group = std::move(group);
  return wait;
}

// Threads that have nothing to do with each other may wait at one place, so there must be a wake-up
// between them. A word without a stack joins only a hurried group, and one that is no known lock,
// since all the sleeps of that are charged.
bool belongs_with(const PrivateWait& home, const PrivateWait& other) {
  if (home.group.key.call != other.group.key.call || home.hurried != other.hurried ||
      home.group.known != other.group.known) {
    return false;
  }
  const bool same_place = other.place ? home.place == other.place : other.hurried;
  return same_place &&
         std::ranges::any_of(other.threads, [&](Pid tid) { return home.threads.contains(tid); });
}

void take_in(PrivateWait& home, PrivateWait& other) {
  home.group.per_waiter = true;
  home.threads.merge(other.threads);
  absorb(home.group, std::move(other.group));
}

void join_private_words(const Observed& seen, std::vector<WaitGroup>& groups) {
  std::vector<PrivateWait> candidates;
  std::vector<WaitGroup> rest;
  for (WaitGroup& group : groups) {
    if (auto candidate = as_private(seen, group)) {
      candidates.push_back(std::move(*candidate));
    } else {
      rest.push_back(std::move(group));
    }
  }
  std::ranges::stable_sort(candidates, std::greater{}, [](const PrivateWait& one) {
    return std::pair(one.place.has_value(), busyness(one.group));
  });
  std::vector<PrivateWait> joined;
  for (PrivateWait& candidate : candidates) {
    const auto is_home = [&](const PrivateWait& one) { return belongs_with(one, candidate); };
    const auto home = std::ranges::find_if(joined, is_home);
    if (home == joined.end()) {
      joined.push_back(std::move(candidate));
      continue;
    }
    take_in(*home, candidate);
    // It may be the link between two parts of one ring of waiters.
    for (auto later = home + 1; later != joined.end();) {
      const bool linked = belongs_with(*home, *later);
      if (linked) take_in(*home, *later);
      later = linked ? joined.erase(later) : later + 1;
    }
  }
  for (PrivateWait& one : joined) rest.push_back(std::move(one.group));
  groups = std::move(rest);
}

// A cost spread over thousands of locks is still a cost.
void join_scattered(const Observed& seen, std::vector<WaitGroup>& groups) {
  const double minor = kMinorWordShare * seen.cpu;
  const auto is_major = [&](const WaitGroup& group) {
    const WaitUse& all = group.total.all;
    const bool lock = group.known != nullptr ? group.known->role == Role::lock : group.mutex_like();
    if (group.key.call != Call::futex || group.tasks || (all.asleep > 0 && !lock)) return true;
    return group.key.object != 0 && (all.samples * seen.sample_seconds + all.asleep >= minor ||
                                     group.total.longest >= limit::kNotableStall);
  };
  const auto minors = std::stable_partition(groups.begin(), groups.end(), is_major);
  if (static_cast<size_t>(groups.end() - minors) <= kManyWords) return;
  WaitGroup many = std::move(*minors);
  for (auto next = minors + 1; next != groups.end(); ++next) absorb(many, std::move(*next));
  many.scattered = true;
  many.known = nullptr;
  groups.erase(minors, groups.end());
  groups.push_back(std::move(many));
}

}  // namespace

std::vector<WaitGroup> join_waits(const Observed& seen, std::vector<WaitGroup> groups) {
  for (WaitGroup& group : groups) recognise(seen.evidence, group);
  join_variables(seen.evidence, groups);
  join_unplaced_locks(seen.evidence, groups);
  join_known(groups);
  join_private_words(seen, groups);
  join_scattered(seen, groups);
  return groups;
}

}  // namespace conclevel
