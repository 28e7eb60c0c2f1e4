// The kernel knows a wait by its futex word or descriptor. That says too little where a runtime
// parks a thread on one word whatever it waits for, and for calls without an object, such as a
// timer's. Those sleeps are shared out by what the thread was seen to be waiting for.
#include "src/analysis/thresholds.h"
#include "src/analysis/waits/observed.h"
#include "src/analysis/waits/sites.h"

namespace conclevel {
namespace {

// A wait that has less of a word's sleep than this shares the word.
constexpr double kWholeWord = 0.9;

// A runtime's lock is known by its address, and anything else by the place where it is waited for.
struct Destination {
  Pid pid = 0;
  Call call = Call::none;
  std::optional<Activity> activity;
  Address object = 0;
  std::optional<size_t> place;
  bool retries = false;

  auto operator<=>(const Destination&) const = default;
};

// One thread's sleeps on one object, by where they go and from which stack. The weights add up
// to 1.
struct Part {
  double share = 0;
  StackWeights stacks;
};
using Parts = std::map<Destination, Part>;
using Sighted = std::map<SightingKey, double>;

bool has_no_object(const ObjectKey& key) {
  return key.object == 0 && (key.call == Call::sleep || key.call == Call::poll ||
                             key.call == Call::other || key.call == Call::child);
}

Parts normalised(Parts parts) {
  double total = 0;
  for (const auto& [to, part] : parts) total += part.share;
  for (auto& [to, part] : parts) {
    part.share /= total;
    for (auto& [stack, weight] : part.stacks) weight /= total;
  }
  return parts;
}

class Splitter {
 public:
  explicit Splitter(const Evidence& evidence) : evidence_(evidence) {
    for (const auto& [tid, thread] : evidence.threads) {
      for (const auto& [word, sighted] : thread.sighted) {
        for (const auto& [key, count] : sighted) sighted_on_[word][key] += count;
      }
    }
  }

  std::vector<WaitGroup> split() && {
    for (const auto& [key, object] : evidence_.objects) add_object(key, object);
    for (const auto& [key, sighting] : evidence_.sightings) add_sighting(key, sighting);
    for (auto& [to, group] : moved_) {
      if (group.seconds() > 0) kept_.push_back(finished(to, std::move(group)));
    }
    return std::move(kept_);
  }

 private:
  Destination destination_of(const SightingKey& key) const {
    const auto [pid, activity, object] = key.on;
    Destination to{.pid = pid, .activity = activity};
    if (activity == Activity::lock && object != 0) {
      to.object = object;
    } else if (key.stack) {
      to.place = evidence_.stacks().entry(*key.stack).place;
    }
    return to;
  }

  // A word that no look caught was most likely made for one wait, which a lock's never is.
  Sighted sightings_for(const ObjectKey& word, const ThreadEvidence& thread,
                        const WaitUse& use) const {
    if (const auto own = thread.sighted.find(word); own != thread.sighted.end()) return own->second;
    const bool is_word = word.call == Call::futex;
    if (const auto any = sighted_on_.find(word); is_word && any != sighted_on_.end()) {
      return any->second;
    }
    Sighted alike;
    if (is_word && is_native_lock(evidence_.objects.at(word))) return alike;
    // Nobody ends a timer's sleep.
    const bool timer = is_word && use.handed == 0;
    const auto gather = [&](const std::map<ObjectKey, Sighted>& words) {
      for (const auto& [other, sighted] : words) {
        if (other.call != word.call || other.pid != word.pid) continue;
        for (const auto& [key, count] : sighted) {
          const bool fits = !is_word || timer == (key.on.activity == Activity::timer);
          if (fits && key.on.activity != Activity::lock) alike[key] += count;
        }
      }
    };
    gather(thread.sighted);
    if (alike.empty() && timer && !thread.sighted.empty()) gather(sighted_on_);
    return alike;
  }

  bool is_native_lock(const WaitObject& object) const {
    const auto says_lock = [&](const auto& entry) {
      const runtime::KnownWait* known = evidence_.stacks().entry(entry.first).known;
      return known != nullptr && known->role == Role::lock;
    };
    return object.seen_lock_values > limit::kMost * object.seen_waits ||
           std::ranges::any_of(object.stacks_at(StackRole::sleep), says_lock);
  }

  // Stacks found at the ends of slices go by time, so they are better than the hooks'.
  static const StackWeights& stacks_for(const ObjectKey& key, const WaitObject& object,
                                        const ThreadEvidence& thread) {
    const StackWeights& own = object.stacks_at(StackRole::sleep);
    if (key.call == Call::futex || (key.object != 0 && !own.empty())) return own;
    for (const auto* taken : {&thread.found_asleep_at, &thread.fell_asleep_at}) {
      if (const auto found = taken->find(key.call); found != taken->end()) return found->second;
    }
    return own;
  }

  Parts parts_of(const ObjectKey& key, const WaitObject& object, Pid tid) const {
    const ThreadEvidence& thread = evidence_.threads.at(tid);
    Parts parts;
    const StackWeights& native = stacks_for(key, object, thread);
    for (const auto& [sighting, count] : sightings_for(key, thread, object.threads.at(tid))) {
      // A runtime's own threads have no frames in its language.
      const SightingKey seen{sighting.on,
                             sighting.stack ? sighting.stack : commonest_stack(evidence_, native)};
      Part& part = parts[destination_of(seen)];
      part.share += count;

      if (seen.stack) part.stacks[*seen.stack] += count;
    }
    if (!parts.empty() || !has_no_object(key)) return normalised(std::move(parts));
    for (const auto& [stack, weight] : native) {
      Part& part = parts[{.pid = key.pid,
                          .call = key.call,
                          .place = evidence_.stacks().entry(stack).place,
                          .retries = evidence_.retry_stacks.contains(stack)}];
      part.share += weight;
      part.stacks[stack] += weight;
    }
    return normalised(std::move(parts));
  }

  // A thread that only wakes others is shared out as their sleeps are.
  static void add_share(WaitGroup& group, const ObjectKey& key, const WaitObject& object,
                        const std::map<Pid, double>& shares) {
    double asleep = 0;
    for (const auto& [tid, share] : shares) asleep += share * object.threads.at(tid).asleep;
    const double whole = std::min(1.0, ratio(asleep, object.all.asleep));
    WaitObject& total = group.total;
    if (asleep >= total.all.asleep) group.key = key;
    group.members.push_back(key);
    total.add_totals(object, whole);
    if (whole < kWholeWord) group.on_shared_words += asleep;
    for (const auto& [tid, use] : object.threads) {
      const auto own = shares.find(tid);
      const double share = own != shares.end() ? own->second : use.asleep > 0 ? 0 : whole;
      if (share == 0) continue;
      total.threads[tid].add(use, share);
      total.all.add(use, share);
    }
    for (const auto& [waking, seconds] : object.wakings) {
      const auto own = shares.find(waking.sleeper);
      if (own != shares.end()) total.wakings[waking] += own->second * seconds;
    }
    // The longest sleep on a word that serves for idleness too may have been idle.
    const auto longest = shares.find(object.longest_tid);
    if (longest != shares.end() && longest->second == 1 && object.longest > total.longest) {
      total.longest = object.longest;
      total.longest_tid = object.longest_tid;
    }
  }

  void add_object(const ObjectKey& key, const WaitObject& object) {
    std::map<Destination, std::map<Pid, double>> moving;
    std::map<Pid, double> staying;
    WaitGroup rest{.key = key};
    for (const auto& [tid, use] : object.threads) {
      if (use.asleep == 0) continue;
      const Parts parts = parts_of(key, object, tid);
      for (const auto& [to, part] : parts) {
        moving[to][tid] = part.share;
        add_stacks(moved_[to].where, part.stacks, use.asleep);
      }
      if (!parts.empty()) continue;
      staying[tid] = 1;
      if (key.call == Call::futex) continue;
      const StackWeights& stacks = stacks_for(key, object, evidence_.threads.at(tid));
      add_stacks(rest.where, stacks, ratio(use.asleep, weight_of(stacks)));
    }
    for (const auto& [to, shares] : moving) add_share(moved_[to], key, object, shares);
    if (moving.empty()) {
      rest.members = {key};
      rest.total = object;
    } else if (staying.empty()) {
      return;
    } else {
      add_share(rest, key, object, staying);
    }
    if (key.call == Call::futex) {
      const StackWeights& stacks = object.stacks_at(StackRole::sleep);
      add_stacks(rest.where, stacks, ratio(rest.total.all.asleep, weight_of(stacks)));
    }
    kept_.push_back(std::move(rest));
  }

  void add_sighting(const SightingKey& key, const Sighting& sighting) {
    if (key.on.activity == Activity::running || key.on.activity == Activity::runnable) return;
    const ProcessEvidence& process = evidence_.processes.at(key.on.pid);
    const double scale = ratio(process.seconds, process.looked_seconds);
    WaitGroup& group = moved_[destination_of(key)];
    TaskWaits& tasks = group.tasks ? *group.tasks : group.tasks.emplace(TaskWaits{key.on.activity});
    tasks.objects[key.on.object] += ratio(sighting.seconds, process.looked_seconds);
    const double parked = scale * sighting.goroutine_seconds;
    tasks.goroutine_seconds += parked;
    tasks.dormant_seconds += scale * sighting.dormant_seconds;
    tasks.turns += sighting.turns;
    tasks.sightings += sighting.tasks;
    tasks.fair_sightings += sighting.fair;
    tasks.capacity = std::max(tasks.capacity, sighting.capacity);
    tasks.longest = std::max(tasks.longest, sighting.longest);
    if (key.stack && parked > 0) group.where[*key.stack] += parked;
  }

  WaitGroup finished(const Destination& to, WaitGroup group) const {
    group.retries = to.retries;
    if (to.activity && !group.tasks) group.tasks = {*to.activity, {{0, 0}}};
    if (!group.tasks) {
      group.total.stacks_at(StackRole::sleep) = group.where;
      return group;
    }
    const Address object = std::ranges::max_element(group.tasks->objects, {}, [](const auto& one) {
                             return one.second;
                           })->first;
    const bool parks =
        group.members.empty() && to.activity != Activity::timer && to.activity != Activity::io;
    group.key = {to.pid, parks ? Call::futex : group.key.call, object};
    const auto lock = evidence_.task_locks.find({to.pid, group.tasks->activity, object});
    if (lock != evidence_.task_locks.end()) group.tasks->lock = &lock->second;
    return group;
  }

  const Evidence& evidence_;
  std::map<ObjectKey, Sighted> sighted_on_;  // by any thread
  std::map<Destination, WaitGroup> moved_;
  std::vector<WaitGroup> kept_;
};

}  // namespace

std::vector<WaitGroup> split_waits(const Evidence& evidence) {
  return Splitter(evidence).split();
}

}  // namespace conclevel
