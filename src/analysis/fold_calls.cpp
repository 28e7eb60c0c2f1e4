#include <algorithm>

#include "src/analysis/folding.h"

namespace conclevel {
namespace {

// What one call in the window stands for. While the hook was attached it took some of the thread's
// time, so the thread made fewer calls than it does otherwise.
double call_scale(const Snapshot& snapshot, double calls_in_window) {
  const double window = snapshot.call_window;
  const double hooked = std::min(0.5, ratio(calls_in_window * snapshot.hook_cost, window));
  return 1 + ratio(std::max(0.0, snapshot.seconds - window), window * (1 - hooked));
}

void fold_kernel_lock(Folding& folding, const ObjectKey& key, Pid tid, const CallTally& tally) {
  const double scale = ratio(folding.snapshot.seconds, folding.snapshot.kernel_lock_window);
  WaitObject& object =
      folding.use(key, tid, {.waits = scale * tally.count, .asleep = scale * tally.seconds});
  object.refused += scale * tally.fruitless;
  object.seen_events += tally.count;
}

void fold_futex(Evidence& evidence, WaitObject& object, const CallTally& tally, double scale) {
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

void fold_calls(Folding& folding, const ProcessSlice& process) {
  std::map<Pid, double> calls_by_thread;
  for (const CallTally& tally : process.calls) {
    if (tally.call != Call::kernel_lock) calls_by_thread[tally.tid] += tally.count;
  }
  for (const CallTally& tally : process.calls) {
    const ObjectKey key = key_of(process.pid, tally.call, tally.object);
    const Pid tid = folding.thread(process, tally.tid);
    if (tally.call == Call::kernel_lock) {
      fold_kernel_lock(folding, key, tid, tally);
      continue;
    }
    const double scale = call_scale(folding.snapshot, calls_by_thread[tally.tid]);
    WaitUse calls;
    (tally.op == FutexOp::wake ? calls.wakes : calls.waits) = scale * tally.count;
    WaitObject& object = folding.use(key, tid, calls);
    object.seen_events += tally.count;
    if (tally.woken > 0) object.last_handed_over = folding.slice_start();
    if (tally.call == Call::yield) folding.evidence.yields += calls.waits;
    if (tally.call == Call::futex) fold_futex(folding.evidence, object, tally, scale);
  }
}

}  // namespace conclevel
