// What the holders of a lock or a pool do while others wait. The best witness is a runtime that
// names the owner; the next, the kernel's record of the threads that ended the waits; the last,
// tasks that are seen in the acquiring function, past the line that waits.
#include "src/analysis/thresholds.h"
#include "src/analysis/waits/observed.h"
#include "src/analysis/waits/sites.h"
#include "src/analysis/waits/vocabulary.h"

namespace conclevel {
namespace {

// Waiters are behind a working holder only if it wanted a CPU for this much of their time.
constexpr double kWorkingHolderShare = 0.25;
// With fewer waiters on average there is nothing to explain, and the search is dear.
constexpr double kFewestWaiters = 0.01;
// Fewer sightings of an owner could all be of one odd moment.
constexpr double kFewestOwnerSightings = 3;
// The wait may be in a wrapper or two, and the section in their caller.
constexpr size_t kAcquiringFrames = 4;
// Fewer tasks than this past the wait are only on their way out of a wrapper.
constexpr double kFewestInside = 0.15;
// The counts are samples, so those inside may seem to be this many times as many as fit.
constexpr double kOverfill = 1.35;

// A thread that ends this much less than its share of the waits is no regular holder.
constexpr double kPassingWaker = 0.1;

// Tasks at one stack: a mean number.
struct Occupancy {
  size_t stack = 0;
  double tasks = 0;
  Call asleep_in = Call::none;  // Call::none if they want a CPU
  double sleeps = 0;
  size_t depth = 0;  // of the acquiring function in the stack
};

Call call_of(const WaitGroup& group) {
  if (!group.tasks) return group.key.call == Call::none ? Call::memory : group.key.call;
  if (group.tasks->activity == Activity::timer) return Call::sleep;
  return group.tasks->activity == Activity::io ? Call::read : Call::futex;
}

// A holder that waits for another lock is held up, not blocked.
std::vector<Occupancy> asleep_elsewhere(const Observed& seen, const WaitGroup& own) {
  std::vector<Occupancy> all;
  for (const WaitGroup& group : seen.groups) {
    if (&group == &own || group.key.call == Call::kernel_lock) continue;
    const bool held_up = group.tasks ? group.tasks->activity == Activity::lock ||
                                           group.tasks->activity == Activity::paused
                                     : group.mutex_like();
    for (const auto& [stack, seconds] : group.where) {
      all.push_back({stack, seen.per_second(seconds), held_up ? Call::none : call_of(group),
                     group.total.all.sleeps * ratio(seconds, group.seconds())});
    }
  }
  return all;
}

std::vector<Occupancy> on_cpus(const Observed& seen) {
  StackWeights sampled;
  double working = 0;
  for (const auto& [tid, thread] : seen.evidence.threads) {
    add_stacks(sampled, thread.ran_in);
    working +=
        thread.running * (1 - ratio(thread.atomic_samples + thread.spin_samples, thread.samples));
  }
  std::vector<Occupancy> all;
  const double each = ratio(seen.per_second(working), weight_of(sampled));
  for (const auto& [stack, samples] : sampled) all.push_back({stack, each * samples});
  return all;
}

// An interpreter's samples show only its own frames.
std::vector<Occupancy> seen_running(const Observed& seen) {
  std::vector<Occupancy> all;
  for (const auto& [key, sighting] : seen.evidence.sightings) {
    const Activity activity = key.on.activity;
    if (!key.stack || (activity != Activity::running && activity != Activity::runnable)) continue;
    const double looked = seen.evidence.processes.at(key.on.pid).looked_seconds;
    all.push_back({*key.stack, ratio(sighting.seconds, looked)});
  }
  return all;
}

bool in_same_function(const Frame& one, const Frame& other) {
  return !one.function.empty() && one.function == other.function && one.module == other.module;
}

// A line, or without lines an address.
Address position_of(const Frame& frame) {
  return frame.line != 0 ? frame.line : frame.offset;
}

// The tasks in a function between the line that acquires and the line that releases, by line.
using Section = std::map<Address, std::vector<Occupancy>>;

void add_later_lines(const Observed& seen, const Frame& acquire, Address release,
                     const std::vector<Occupancy>& candidates, Section& section) {
  for (Occupancy candidate : candidates) {
    const Stack& frames = seen.evidence.stacks()[candidate.stack];
    for (const Frame& frame : frames) {
      if (!in_same_function(frame, acquire)) continue;
      const Address at = position_of(frame);
      candidate.depth = &frame - frames.data();
      if (at > position_of(acquire) && at <= release) section[at].push_back(candidate);
      break;
    }
  }
}

Address release_of(const Observed& seen, const WaitGroup& group, const Frame& acquire) {
  Address last = 0;
  for (const auto& [stack, weight] : group.total.stacks_at(StackRole::wake)) {
    for (const Frame& frame : seen.evidence.stacks()[stack]) {
      if (in_same_function(frame, acquire)) last = std::max(last, position_of(frame));
    }
  }
  return last > position_of(acquire) ? last : ~Address{0};
}

// Where the release is not known, the lines right after the wait are inside, until they hold as
// many tasks as fit.
std::vector<Occupancy> fill(const Section& section, double capacity) {
  std::vector<Occupancy> inside;
  double tasks = 0;
  for (const auto& [line, at_line] : section) {
    for (const Occupancy& one : at_line) tasks += one.tasks;
    if (capacity > 0 && tasks > kOverfill * capacity) break;
    inside.insert(inside.end(), at_line.begin(), at_line.end());
    if (capacity > 0 && tasks >= limit::kSaturated * capacity) break;
  }
  return inside;
}

double count_of(const std::vector<Occupancy>& some) {
  double tasks = 0;
  for (const Occupancy& one : some) tasks += one.tasks;
  return tasks;
}

std::vector<Occupancy> past_the_wait(const Observed& seen, const WaitGroup& group) {
  // Past a reader's wait are only other readers, who do not hold it up.
  StackWeights exclusive_waits = group.paying_stacks();
  std::erase_if(exclusive_waits, [&](const auto& entry) {
    return named_as(seen.evidence, {entry}, Named::read_lock);
  });
  const auto waiting = commonest_stack(seen.evidence, exclusive_waits);
  if (!waiting) return {};
  const bool exclusive = group.tasks ? group.tasks->activity == Activity::lock : group.mutex_like();
  const double capacity = exclusive ? 1 : group.tasks ? group.tasks->capacity : 0;
  const std::vector<Occupancy> asleep = asleep_elsewhere(seen, group);
  const std::array running{on_cpus(seen), seen_running(seen)};
  size_t tried = 0;
  for (const Frame& acquire : seen.evidence.stacks()[*waiting]) {
    if (acquire.library) continue;
    if (++tried > kAcquiringFrames) break;
    const Address release = release_of(seen, group, acquire);
    Section section;
    for (const auto& source : running) {
      if (section.empty()) add_later_lines(seen, acquire, release, source, section);
    }
    add_later_lines(seen, acquire, release, asleep, section);
    std::vector<Occupancy> inside = fill(section, capacity);
    if (count_of(inside) >= kFewestInside) return inside;
  }
  return {};
}

// The holders' stacks from `all`, preferring those that share a function with a release.
StackWeights beside_release(const Observed& seen, const WaitGroup& group, const StackWeights& all) {
  const std::vector<Frame> releases =
      sites_of(seen.evidence, group.total.stacks_at(StackRole::wake));
  StackWeights beside = all;
  std::erase_if(beside, [&](const auto& entry) {
    return std::ranges::none_of(releases, [&](const Frame& site) {
      const Stack& frames = seen.evidence.stacks()[entry.first];
      return std::ranges::count(frames, site.function, &Frame::function) > 0;
    });
  });
  return beside.empty() ? all : beside;
}

StackWeights sleeps_of_holders(const Observed& seen, const WaitGroup& lock,
                               const Holders& holders) {
  StackWeights any;
  for (const WaitGroup& group : seen.groups) {
    const bool polled = holders.call == Call::read && group.key.call == Call::poll;
    if (&group == &lock || (group.key.call != holders.call && !polled)) continue;
    const auto sleeps_here = [&](Pid tid) { return group.has_sleeper(tid); };
    if (holders.threads.empty() || std::ranges::any_of(holders.threads, sleeps_here)) {
      add_stacks(any, group.where);
    }
  }
  std::erase_if(any, [&](const auto& entry) {
    return lock.known != nullptr && seen.evidence.stacks().entry(entry.first).known == lock.known;
  });
  return beside_release(seen, lock, any);
}

StackWeights work_of_holders(const Observed& seen, const WaitGroup& lock, const Holders& holders) {
  StackWeights any;
  for (const auto& [tid, thread] : seen.evidence.threads) {
    if (holders.threads.empty() || std::ranges::binary_search(holders.threads, tid)) {
      add_stacks(any, thread.ran_in);
    }
  }
  return beside_release(seen, lock, any);
}

double contended_seconds(const Observed& seen, const WaitGroup& group) {
  const double most = std::min(group.seconds(), seen.evidence.seconds);
  if (group.goroutine_seconds() == 0 || group.tasks->lock == nullptr) return most;
  const ProcessEvidence& process = seen.evidence.processes.at(group.key.pid);
  return process.seconds * ratio(group.tasks->lock->seconds, process.looked_seconds);
}

// If nobody who uses it wants a CPU, its holder is waiting for something, which may just be the
// next piece of work.
double cpu_wanted(const Observed& seen, const WaitGroup& group) {
  double wanted = 0;
  for (const auto& [tid, use] : group.total.threads) {
    const ThreadEvidence& thread = seen.evidence.threads.at(tid);
    wanted += thread.running + thread.queued + thread.throttled;
  }
  // Until a holder has been seen to hand it over, it could be any thread.
  return group.total.all.woke == 0 ? std::max(wanted, seen.cpu) : wanted;
}

// An unfair pool's holders give back and take again without ever waiting. But unlike a producer,
// they are seen in the function that waits. Natively that is often one for all threads, so its name
// must agree.
double share_woken_from_inside(const Observed& seen, const WaitGroup& group,
                               const std::vector<Occupancy>& inside) {
  const auto waiting = commonest_stack(seen.evidence, group.paying_stacks());
  if (!waiting || inside.empty()) return 0;
  const Frame& site = *own_frame(seen.evidence.stacks()[*waiting]);
  const bool in_waiting_function =
      in_same_function(seen.evidence.stacks()[inside.front().stack][inside.front().depth], site);
  if (!(group.tasks && in_waiting_function) &&
      !named_as(seen.evidence, group.paying_stacks(), Named::acquire))
    return 0;
  std::set<Pid> threads;
  for (const WaitGroup& other : seen.groups) {
    if (std::ranges::none_of(inside,
                             [&](const Occupancy& one) { return other.where.contains(one.stack); }))
      continue;
    for (const auto& [tid, use] : other.total.threads) {
      if (use.asleep > 0) threads.insert(tid);
    }
  }
  double woke = 0;
  for (const auto& [tid, use] : group.total.threads) {
    const StackWeights& ran_in = seen.evidence.threads.at(tid).ran_in;
    const bool runs_inside = std::ranges::any_of(
        inside, [&](const Occupancy& one) { return ran_in.contains(one.stack); });
    if (runs_inside || threads.contains(tid)) woke += use.woke;
  }
  return ratio(woke, group.total.all.woke);
}

std::vector<Frame> busiest_lines(const Observed& seen, const std::vector<Occupancy>& inside) {
  std::map<std::pair<Frame, Frame>, double> lines;
  for (const Occupancy& one : inside) {
    const Stack& frames = seen.evidence.stacks()[one.stack];
    const bool calls_own = one.depth > 0 && !frames[one.depth - 1].library;
    std::pair line{calls_own ? frames[one.depth - 1] : Frame{}, frames[one.depth]};
    line.first.offset = line.second.offset = 0;
    lines[line] += one.tasks;
  }
  if (lines.empty()) return {};
  const auto [callee, caller] =
      std::ranges::max_element(lines, {}, [](const auto& one) { return one.second; })->first;
  return callee.function.empty() ? std::vector{caller} : std::vector{callee, caller};
}

void hear_stacks(const Observed& seen, const WaitGroup& group, double contended, Holders& holders) {
  double blocked = 0;
  std::pair<double, Call> most{0, Call::none};
  const std::vector<Occupancy> inside = past_the_wait(seen, group);
  holders.section = busiest_lines(seen, inside);
  holders.wakers_inside = share_woken_from_inside(seen, group, inside);
  for (const Occupancy& one : inside) {
    const bool asleep = one.asleep_in != Call::none;
    holders.at_later_lines += one.tasks;
    (asleep ? holders.blocked_at : holders.working_at)[one.stack] += one.tasks;
    if (!asleep) continue;
    blocked += one.tasks;
    holders.sleeps_inside += one.sleeps;
    if (one.asleep_in != Call::sleep && one.asleep_in != Call::futex)
      holders.on_io_inside += one.tasks;
    most = std::max(most, {one.tasks, one.asleep_in});
  }
  // To the kernel, a runtime's timer may be one more futex.
  if (group.tasks && most.first > 0) holders.call = most.second;
  // The kernel knows nothing of goroutines. On a shared word it mixes the holders with those who
  // end other waits, such as a dispatcher that hands out work and sleeps most of the time.
  const bool kernel_misleads = group.tasks && !inside.empty() &&
                               group.on_shared_words > limit::kMost * group.total.all.asleep;
  if (group.goroutine_seconds() == 0 && !kernel_misleads) return;
  holders.blocked = blocked;
  holders.blocked_share = ratio(blocked, holders.at_later_lines);
  // It may be held in a function in which nobody waits.
  if (!holders.working && holders.at_later_lines == 0) {
    holders.blocked_share = std::max(0.0, 1 - ratio(seen.cpu, contended));
  }
}

void hear_owner(const Observed& seen, const WaitGroup& group, Holders& holders) {
  const TaskLock& lock = *group.tasks->lock;
  if (holders.sleeps_inside == 0) {
    for (const Occupancy& one : asleep_elsewhere(seen, group))
      holders.sleeps_inside += lock.owner_blocked_at.contains(one.stack) ? one.sleeps : 0;
  }
  if (!lock.owner_blocked_at.empty()) holders.blocked_at = lock.owner_blocked_at;
  if (!lock.owner_working_at.empty()) holders.working_at = lock.owner_working_at;
  if (lock.owner_seen < kFewestOwnerSightings) return;
  holders.threads.assign(lock.owners.begin(), lock.owners.end());
  holders.blocked_share = lock.owner_blocked / lock.owner_seen;
  if (lock.owner_blocked > 0) holders.call = lock.owner_call;
}

}  // namespace

Holders find_holders(const Observed& seen, const WaitGroup& group) {
  Holders holders;
  for (const auto& [tid, use] : group.total.threads) {
    if (use.woke > kPassingWaker * group.total.all.woke / group.total.threads.size())
      holders.threads.push_back(tid);
  }
  const double contended = contended_seconds(seen, group);
  const auto [call, asleep] = group.total.holder_sleep();
  holders.call = call;
  holders.blocked = seen.per_second(asleep);
  holders.blocked_share = std::min(1.0, ratio(asleep, contended));
  holders.working = cpu_wanted(seen, group) >= kWorkingHolderShare * contended;

  // A wait on a descriptor looks like I/O itself, so the kernel's record of its waker says nothing.
  if (!group.can_be_lock() && group.known != nullptr) {
    holders.blocked_share = std::max(0.0, 1 - ratio(cpu_wanted(seen, group), contended));
    holders.blocked = holders.blocked_share * seen.per_second(contended);
  }

  const bool stirs =
      group.handovers() > 0 || group.mutex_like() || (group.tasks && group.tasks->lock);
  const bool idle = group.known != nullptr ? group.known->role == Role::work
                                           : group.tasks && group.tasks->activity == Activity::idle;
  if (!stirs || idle || (!group.can_be_lock() && group.known == nullptr)) return holders;
  if (seen.per_second(group.seconds()) >= kFewestWaiters) {
    hear_stacks(seen, group, contended, holders);
    if (group.tasks && group.tasks->lock != nullptr) hear_owner(seen, group, holders);
    if (holders.working_at.empty()) holders.working_at = work_of_holders(seen, group, holders);
  }
  const bool to_blame = holders.blocked_share >= limit::kBlockedHolderShare;
  if (to_blame && holders.blocked_at.empty() && group.goroutine_seconds() == 0) {
    holders.blocked_at = sleeps_of_holders(seen, group, holders);
  }
  return holders;
}

}  // namespace conclevel
