#include "src/analysis/waits/lock_use.h"

#include <cmath>

#include "src/analysis/thresholds.h"
#include "src/analysis/waits/sites.h"

namespace conclevel {
namespace {

// A sleep and its wake-up involve about ten cold atomics of their own, which are not operations.
constexpr double kAtomicTimePerSleep = 1e-6;
// Beyond this, more tasks no longer change the queueing model's answer.
constexpr int kMostModelledTasks = 256;

// A lock built on condition variables keeps its state somewhere else: if that takes any time, on
// the line where its threads' atomics take most. A lock that is waited for on descriptors keeps
// none.
double atomics_on_lock_state(const Observed& seen, const WaitGroup& group) {
  if (!group.can_be_lock()) return 0;
  if (group.mutex_like() || group.goroutine_seconds() > 0)
    return group.cells.samples(Access::atomic);
  double most = 0;
  for (const auto& [key, line] : seen.evidence.lines) {
    double samples = 0;
    for (const auto& [where, cell] : line) {
      if (where.access == Access::atomic && group.total.threads.contains(where.tid)) {
        samples += cell.samples;
      }
    }
    most = std::max(most, samples);
  }
  return most >= limit::kHotLineSamples ? most : 0;
}

struct Queue {
  double waiters = 0;
  double busy = 0;
};

// The machine repairman model of queueing theory: each task is away for a time, and then holds the
// lock for `load` times as long.
Queue queue_at(int tasks, double load) {
  double term = 1;
  double total = 1;
  double idle = 1;
  double waiters = 0;
  for (int present = 1; present <= tasks; ++present) {
    term *= (tasks - present + 1) * load;
    total += term;
    waiters += term * (present - 1);
    for (double* sum : {&term, &idle, &waiters}) *sum /= total;  // against overflow
    total = 1;
  }
  return {waiters, 1 - idle};
}

// The outermost frames say which `go` statement began a goroutine.
std::string_view root_of(const Stack& stack) {
  return stack[stack.size() - std::min<size_t>(2, stack.size())].function;
}

double count_goroutines(const Observed& seen, const WaitGroup& group) {
  const StackStore& stacks = seen.evidence.stacks();
  std::set<std::string_view> roots;
  for (const auto& [stack, seconds] : group.where) roots.insert(root_of(stacks[stack]));
  double seconds = group.seconds() + seen.cpu;
  for (const WaitGroup& other : seen.groups) {
    if (&other == &group || other.goroutine_seconds() == 0 || other.role == Role::work) continue;
    const double awake = 1 - other.tasks->dormant_seconds / other.goroutine_seconds();
    for (const auto& [stack, waited] : other.where) {
      if (roots.contains(root_of(stacks[stack]))) seconds += awake * waited;
    }
  }
  return std::max(seen.per_second(seconds),
                  seen.per_second(group.seconds()) + group.holders.at_later_lines);
}

}  // namespace

double estimate_operations(const Observed& seen, const WaitGroup& group, double fast_operation) {
  const double unexplained = atomics_on_lock_state(seen, group) * seen.sample_seconds -
                             group.total.all.sleeps * kAtomicTimePerSleep;
  return group.handovers() + ratio(std::max(0.0, unexplained), fast_operation);
}

double count_blocking_turns(const WaitGroup& group) {
  const double sleeps = group.holders.sleeps_inside;
  const bool blocked = group.holders.blocked_share >= limit::kBlockedHolderShare;
  return blocked && sleeps > 0 ? std::min(sleeps, group.handovers()) : group.handovers();
}

double count_users(const Observed& seen, const WaitGroup& group) {
  if (group.goroutine_seconds() > 0) return count_goroutines(seen, group);
  double alive = 0;
  for (const auto& [tid, use] : group.total.threads) alive += seen.evidence.threads.at(tid).alive;
  return seen.per_second(alive);
}

double estimate_busy_share(const Observed& seen, const WaitGroup& group) {
  const double waiters = seen.per_second(group.seconds());
  const double users = std::max(count_users(seen, group), waiters + 1);
  const int tasks = static_cast<int>(std::clamp<double>(std::round(users), 2, kMostModelledTasks));
  double low = 1e-4;
  double high = 1e3;
  while (high > 1.01 * low) {
    const double middle = std::sqrt(low * high);
    (queue_at(tasks, middle).waiters < waiters ? low : high) = middle;
  }
  const double seen_asleep = group.role == Role::pool ? 0 : std::min(1.0, group.holders.blocked);
  return std::max(queue_at(tasks, low).busy, seen_asleep);
}

double synchronising_share(const Observed& seen, const WaitGroup& group) {
  double samples = 0;
  double synchronising = group.total.all.samples;
  for (const auto& [tid, thread] : seen.evidence.threads) {
    if (group.goroutine_seconds() == 0 && !group.total.threads.contains(tid)) continue;
    samples += thread.samples;
    synchronising += thread.atomic_samples + thread.spin_samples;
  }
  return ratio(synchronising, samples);
}

}  // namespace conclevel
