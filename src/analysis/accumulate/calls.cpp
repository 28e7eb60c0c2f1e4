#include <algorithm>

#include "src/analysis/accumulate/accumulator.h"

namespace conclevel {
namespace {

// However many calls a thread made, it had at least the rest of the window for making them.
constexpr double kMostHookedShare = 0.5;

struct Caller {
  double calls = 0;           // in the window
  double kernel_samples = 0;  // in the whole slice
};

// What one call in the window stands for. The hook took some of the thread's time. A thread that
// runs flat out then made fewer calls than it does otherwise; one that keeps a pace made as many,
// if it had the time to spare. The two look alike, so where either could be true we take the
// middle.
double call_scale(const Snapshot& snapshot, const Caller& caller) {
  const double window = snapshot.call_window;
  const double hooked =
      std::min(kMostHookedShare, ratio(caller.calls * snapshot.hook_cost, window));
  const double spare = 1 - ratio(caller.kernel_samples * snapshot.sample_period, snapshot.seconds);
  const double slowed = hooked - std::clamp(spare, 0.0, hooked) / 2;
  return 1 + ratio(std::max(0.0, snapshot.seconds - window), window * (1 - slowed));
}

void add_kernel_lock(Accumulator& sum, const ObjectKey& key, Pid tid, const CallTally& tally) {
  const double scale = ratio(sum.snapshot.seconds, sum.snapshot.kernel_lock_window);
  WaitObject& object =
      sum.use(key, tid, {.waits = scale * tally.count, .asleep = scale * tally.seconds});
  object.refused += scale * tally.fruitless;
  object.seen_events += tally.count;
}

void add_futex(Evidence& evidence, WaitObject& object, const CallTally& tally, double scale) {
  if (tally.op == FutexOp::wake) {
    evidence.futex_wakes += scale * tally.count;
    object.empty_wakes += scale * tally.fruitless;
    object.woken += scale * tally.woken;
    return;
  }
  evidence.futex_waits += scale * tally.count;
  object.refused += scale * tally.fruitless;
  object.timed_out += scale * tally.timed_out;
  object.seen_waits += tally.count;
  object.seen_lock_values += tally.lock_like;
  object.wait_ops.insert(tally.op);
}

}  // namespace

void add_calls(Accumulator& sum, const ProcessSlice& process) {
  std::map<Pid, Caller> callers;
  for (const Sample& sample : process.samples) callers[sample.tid].kernel_samples += sample.kernel;
  for (const CallTally& tally : process.calls) {
    if (tally.call != Call::kernel_lock) callers[tally.tid].calls += tally.count;
  }
  for (const CallTally& tally : process.calls) {
    const ObjectKey key = key_of(process.pid, tally.call, tally.object);
    const Pid tid = sum.thread(process, tally.tid);
    if (tally.call == Call::kernel_lock) {
      add_kernel_lock(sum, key, tid, tally);
      continue;
    }
    const double scale = call_scale(sum.snapshot, callers[tally.tid]);
    WaitUse calls;
    (tally.op == FutexOp::wake ? calls.wakes : calls.waits) = scale * tally.count;
    WaitObject& object = sum.use(key, tid, calls);
    object.seen_events += tally.count;
    if (tally.woken > 0) object.last_handed_over = sum.slice_start();
    if (tally.call == Call::yield) sum.evidence.yields += calls.waits;
    if (tally.call == Call::futex) add_futex(sum.evidence, object, tally, scale);
  }
}

}  // namespace conclevel
