#include "src/analysis/waits/wait_group.h"

#include "src/analysis/thresholds.h"

namespace conclevel {
namespace {

// A mutex always expects the same value; a counter passes through it by chance.
constexpr double kLockValueShare = 0.9;
// A waker takes its turn as a waiter if it waits at least this often for each thread that it wakes.
constexpr double kTakesTurns = 0.02;

}  // namespace

double WaitGroup::handovers() const {
  const WaitUse& all = total.all;
  return std::max({all.wakes, all.handed / std::max(1.0, woken_per_wake()),
                   goroutine_seconds() > 0 ? tasks->turns : 0});
}

bool WaitGroup::has_sleeper(Pid tid) const {
  const auto use = total.threads.find(tid);
  return use != total.threads.end() && use->second.asleep > 0;
}

bool WaitGroup::mutex_like() const {
  if (tasks) return false;
  if (total.wait_ops.contains(FutexOp::wait_pi)) return true;
  if (ratio(total.seen_lock_values, total.seen_waits) < kLockValueShare) return false;
  // Counters are waited on through the bitset operation, and an idle one may rest at 2.
  // One that is woken again and again moves on.
  return total.wait_ops.contains(FutexOp::wait) ||
         (total.seen_events >= limit::kAmpleEvents && total.all.handed + total.refused > 0);
}

bool WaitGroup::can_be_lock() const {
  return key.call == Call::futex || key.call == Call::semaphore || key.call == Call::file_lock;
}

double WaitGroup::share_woken_by_waiters() const {
  const auto takes_turns = [](const WaitUse& use) {
    return std::max(use.sleeps, use.waits) >= kTakesTurns * std::max(use.woke, use.wakes);
  };
  double by_waiters = 0;
  double by_anyone = 0;
  const auto add = [&](const WaitUse& waker, double weight) {
    by_anyone += weight;
    if (takes_turns(waker)) by_waiters += weight;
  };
  // Looks go by time, so brief sleeps for something else may be counted with a runtime's long ones.
  if (tasks) {
    for (const auto& [waking, seconds] : total.wakings) {
      const auto waker = total.threads.find(waking.waker);
      add(waker == total.threads.end() ? WaitUse{.woke = 1} : waker->second, seconds);
    }
  } else {
    for (const auto& [tid, use] : total.threads) add(use, std::max(use.woke, use.wakes));
  }
  return ratio(by_waiters, by_anyone);
}

bool WaitGroup::wakers_also_wait() const {
  return share_woken_by_waiters() >= limit::kMost;
}

double WaitGroup::woken_per_wake() const {
  const double calls = total.all.wakes - total.empty_wakes;
  if (calls > 0) return total.woken / calls;
  // No call was counted, or the wake-up is no futex call.
  return ratio(total.all.sleeps, std::max(1.0, total.all.sleeps - total.together));
}

bool WaitGroup::broadcasts() const {
  return woken_per_wake() >= limit::kHerdSize;
}

const StackWeights& WaitGroup::paying_stacks() const {
  const StackWeights& asleep = total.stacks_at(StackRole::sleep);
  if (tasks || asleep.empty()) return where.empty() ? total.stacks_at(StackRole::call) : where;
  return asleep;
}

}  // namespace conclevel
