// Adds up the looks at a runtime's tasks.
#include <algorithm>

#include "src/analysis/accumulate/accumulator.h"

namespace conclevel {
namespace {

// Some runtimes make a new object or futex word for each wait.
constexpr size_t kMostSightings = 16384;
constexpr size_t kMostTaskLocks = 4096;
constexpr size_t kMostWordsOfThread = 64;
// A goroutine that has not moved for this long, or for most of the trace, serves no request.
constexpr double kDormantAge = 1;
constexpr double kDormantShareOfTrace = 0.5;

using OneLook = std::span<const TaskSample>;

// One that is asleep in a system call has a thread, whose sleep the kernel counts.
bool is_goroutine(const TaskSample& sample) {
  return (sample.task & kLightTask) != 0 &&
         (sample.activity != Activity::io || sample.call == Call::none);
}

bool queues_for_others(const TaskSample& sample) {
  return is_goroutine(sample) && sample.object != 0 &&
         (sample.activity == Activity::send || sample.activity == Activity::permit);
}

// The kernel's listing is a moment older than the look, and the thread may have moved on.
bool call_fits(const TaskSample& sample) {
  switch (sample.activity) {
    case Activity::running:
    case Activity::runnable:
      return false;
    case Activity::io:
      return sample.call != Call::none && sample.call != Call::futex;
    case Activity::unknown:
    case Activity::timer:
    case Activity::idle:
      return sample.call != Call::none;
    default:
      return sample.call == Call::futex;
  }
}

// A thread inside its runtime may sleep on a futex for a moment, whatever it is said to be doing.
bool is_blocked(const TaskSample& owner) {
  switch (owner.activity) {
    case Activity::lock:
    case Activity::paused:
    case Activity::runnable:
      return false;
    case Activity::running:
    case Activity::unknown:
      return owner.call != Call::none && owner.call != Call::futex;
    default:
      return true;
  }
}

// The tasks that one look found waiting for one object.
struct Waiters {
  const TaskSample& oldest;
  double tasks = 0;
  double turns = 0;
};

Waiters sum_up(const std::vector<const TaskSample*>& samples) {
  Waiters waiters{**std::ranges::max_element(samples, {}, &TaskSample::age)};
  for (const TaskSample* sample : samples) {
    waiters.tasks += sample->tasks;
    waiters.turns += sample->turns;
  }
  return waiters;
}

class LookAdder {
 public:
  LookAdder(Accumulator& sum, const ProcessSlice& process)
      : sum_(sum),
        evidence_(sum.evidence),
        process_(process),
        step_(sum.snapshot.seconds / process.looks) {}

  void add(OneLook look) {
    now_ = sum_.slice_start() + step_ * (look.front().look + 1);
    std::map<Address, std::vector<const TaskSample*>> locks;
    std::map<Address, std::vector<const TaskSample*>> queues;
    for (const TaskSample& sample : look) {
      add_sighting(sample);
      if (sample.activity == Activity::lock) locks[sample.object].push_back(&sample);
      if (queues_for_others(sample)) queues[sample.object].push_back(&sample);
      if (!is_goroutine(sample) && evidence_.threads.contains(sample.tid)) follow(sample);
    }
    for (const auto& [object, waiters] : locks) add_lock(sum_up(waiters), look);
    for (const auto& [object, waiters] : queues) add_queue(sum_up(waiters));
  }

 private:
  TaskWait wait_of(const TaskSample& sample) {
    const auto owner = static_cast<Pid>((sample.owner & kLightTask) == 0 ? sample.owner : 0);
    return {{process_.pid, sample.activity, sample.object},
            sample.task,
            owner,
            sample.timed,
            sample.age,
            sum_.stack(process_, sample.stack)};
  }

  void add_sighting(const TaskSample& sample) {
    const bool runs = sample.activity == Activity::running || sample.activity == Activity::runnable;
    SightingKey key{{process_.pid, sample.activity, sample.object},
                    sum_.stack(process_, sample.stack, runs)};
    if (evidence_.sightings.size() >= kMostSightings && !evidence_.sightings.contains(key)) {
      key.on.object = 0;
    }
    Sighting& seen = evidence_.sightings[key];
    const double seconds = sample.tasks * step_;
    seen.tasks += sample.tasks;
    seen.seconds += seconds;
    if (is_goroutine(sample)) seen.goroutine_seconds += seconds;
    const bool unmoved =
        sample.turns == 0 && sample.age >= std::min(kDormantAge, kDormantShareOfTrace * now_);
    if (is_goroutine(sample) && unmoved) seen.dormant_seconds += seconds;
    seen.turns += sample.turns;
    seen.fair += sample.fair ? sample.tasks : 0;
    seen.capacity = std::max(seen.capacity, sample.capacity);
    seen.longest = std::max(seen.longest, sample.age);

    if (is_goroutine(sample)) {
      auto& busy = evidence_.processes[process_.pid].running_goroutines;
      if (runs && sample.tasks == 1 &&
          (busy.size() < kMostSightings || busy.contains(sample.task))) {
        busy[sample.task] += step_;
      }
    } else if (call_fits(sample) && evidence_.threads.contains(sample.tid)) {
      auto& words = evidence_.threads[sample.tid].sighted;
      const ObjectKey word = key_of(process_.pid, sample.call, sample.word);
      if (words.size() < kMostWordsOfThread || words.contains(word)) words[word][key] += step_;
    }
  }

  // A runtime may wake its waiters now and then to look again, which restarts the kernel's clock.
  void follow(const TaskSample& sample) {
    ThreadEvidence& thread = evidence_.threads[sample.tid];
    const std::optional<TaskWait> before = std::exchange(thread.task_wait, std::nullopt);
    if (sample.activity != Activity::lock) return;
    TaskWait wait = wait_of(sample);
    const bool same = before && before->on == wait.on && before->owner == wait.owner;
    if (same && thread.last_woken_by_thread < sum_.slice_start()) {
      wait.age = std::max(wait.age, before->age + step_);
    }
    thread.task_wait = wait;
  }

  void add_owner(TaskLock& lock, TaskId task, OneLook look) {
    const auto owner = std::ranges::find(look, task, &TaskSample::task);
    if (task == 0 || owner == look.end()) return;
    ++lock.owner_seen;
    if (evidence_.threads.contains(owner->tid)) lock.owners.insert(owner->tid);
    const bool blocked = is_blocked(*owner);
    if (blocked) {
      ++lock.owner_blocked;
      lock.owner_call = owner->activity == Activity::timer ? Call::sleep
                        : owner->activity == Activity::io  ? Call::read
                        : owner->call == Call::none        ? Call::futex
                                                           : owner->call;
    }
    if (const auto stack = sum_.stack(process_, owner->stack)) {
      ++(blocked ? lock.owner_blocked_at : lock.owner_working_at)[*stack];
    }
  }

  void add_lock(const Waiters& found, OneLook look) {
    const auto& [oldest, waiters, turns] = found;
    const TaskObjectKey key{process_.pid, Activity::lock, oldest.object};
    if (evidence_.task_locks.size() >= kMostTaskLocks && !evidence_.task_locks.contains(key))
      return;
    TaskLock& lock = evidence_.task_locks[key];
    // Requests pile up behind a hang, so arrivals prove nothing. More of them than the queue has
    // grown by means that some have left.
    const bool moved = lock.oldest.task != oldest.task || turns > waiters - lock.waiters;
    if (lock.looks == 0 || moved) lock.unmoved_since = now_ - (lock.looks == 0 ? oldest.age : 0);
    ++lock.looks;
    lock.seconds += step_;
    lock.last_look = evidence_.processes[process_.pid].looks + oldest.look + 1;
    lock.waiters = waiters;
    lock.oldest = wait_of(oldest);
    add_owner(lock, oldest.owner, look);
  }

  void add_queue(const Waiters& found) {
    const TaskSample& oldest = found.oldest;
    TaskQueue now{.oldest = wait_of(oldest),
                  .waiters = found.tasks,
                  .turns = found.turns,
                  .last_look = evidence_.processes[process_.pid].looks + oldest.look + 1};
    const auto known = evidence_.task_queues.find(now.oldest.on);
    const bool goes_on = known != evidence_.task_queues.end() && oldest.age > 0 &&
                         oldest.age >= known->second.oldest.age;
    now.first_waiters = goes_on ? known->second.first_waiters : now.waiters;
    now.turns = goes_on ? known->second.turns + now.turns : 0;
    // A sender that has a channel to itself is a generator, or has leaked.
    if (known != evidence_.task_queues.end() ||
        (now.waiters > 1 && evidence_.task_queues.size() < kMostTaskLocks)) {
      evidence_.task_queues[now.oldest.on] = now;
    }
  }

  Accumulator& sum_;
  Evidence& evidence_;
  const ProcessSlice& process_;
  double step_;  // the seconds that one look stands for
  double now_ = 0;
};

}  // namespace

void add_looks(Accumulator& sum, const ProcessSlice& process) {
  if (process.looks == 0) return;
  LookAdder adder(sum, process);
  const std::vector<TaskSample>& samples = process.task_samples;
  for (auto first = samples.begin(); first != samples.end();) {
    const auto end = std::find_if(first, samples.end(),
                                  [&](const TaskSample& next) { return next.look != first->look; });
    adder.add({first, end});
    first = end;
  }
  sum.evidence.processes[process.pid].looks += process.looks;
  sum.evidence.processes[process.pid].looked_seconds += sum.snapshot.seconds;
}

}  // namespace conclevel
