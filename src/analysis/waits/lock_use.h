#pragma once

#include "src/analysis/waits/observed.h"

// How much a lock or a pool is used. Nothing counts its operations, so these are estimates.
namespace conclevel {

// In the whole trace, if each that makes no call takes this long in the lock's atomics.
double estimate_operations(const Observed& seen, const WaitGroup& group, double fast_operation);
// The same where holders sleep. A waiter may be woken in vain, but each turn has a sleep at least.
double count_blocking_turns(const WaitGroup& group);
// The share of the time that it is held; for a pool, that all of it is taken.
double estimate_busy_share(const Observed& seen, const WaitGroup& group);
// The mean number of tasks that use it and are not idle, waiting or not.
double count_users(const Observed& seen, const WaitGroup& group);
// The share of its users' CPU time that goes to atomics, spinning and futex calls.
double synchronising_share(const Observed& seen, const WaitGroup& group);

}  // namespace conclevel
