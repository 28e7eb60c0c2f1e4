#include <fmt/core.h>

#include <algorithm>

#include "conclevel/base/units.h"
#include "src/analysis/judge.h"
#include "src/analysis/thresholds.h"

namespace conclevel {
namespace {

struct Remedy {
  Pattern pattern;
  std::optional<int> reaches;
  std::string_view words;
};

// Levels 3 to 5 are bugs, so the aim is 2 or 1 and not the next level down.
constexpr std::array<Remedy, 14> kRemedies{{
    {Pattern::uncontended_atomic, 0,
     "This is a fine place to be. To go further, keep the state in thread-local memory, or batch "
     "updates."},
    {Pattern::true_sharing, 1,
     "Give each thread or CPU its own copy and combine them when read, or accumulate locally and "
     "publish now and then."},
    {Pattern::false_sharing, 0,
     "Put what different threads write on different cache lines (alignas(128)), or accumulate in a "
     "local variable and store once."},
    {Pattern::contended_lock, 1,
     "Split the lock by shard or by thread, take it once for a batch, or shorten the section."},
    {Pattern::syscall_per_op, 1,
     "Record in user space whether anyone waits, and make the wake call only then."},
    {Pattern::yield_loop, 2,
     "Replace the yielding wait with an ordinary unfair mutex or a condition variable, or spin "
     "briefly and then sleep."},
    {Pattern::lock_convoy, 2,
     "A fair lock forces a switch for each operation, and the queue keeps itself going. Use an "
     "unfair lock, or take this one once for a batch."},
    {Pattern::thundering_herd, 2,
     "Wake one thread for each item (notify_one), or give each worker its own queue."},
    {Pattern::handoff, 1,
     "Pass work in batches, make the items larger, or let the producing thread do small ones "
     "itself."},
    {Pattern::thread_churn, 1,
     "Run the tasks on a pool of long-lived threads, or make them larger."},
    {Pattern::preempted_spin, 2,
     "Sleep instead of spinning (an ordinary mutex does), or run no more busy threads than CPUs."},
    {Pattern::blocked_holder, 2,
     "Do not sleep or do I/O under the lock: copy what is needed, release it, and then wait."},
    {Pattern::deadlock, std::nullopt,
     "Take these locks in one order everywhere, or both at once (std::scoped_lock)."},
    {Pattern::stuck_lock, std::nullopt,
     "Find out why the holder does not release it: a path without an unlock, a long wait under the "
     "lock, or a thread that ended holding it. A longer trace shows whether the wait ever ends."},
}};

}  // namespace

void advise(const Claim& claim, Finding& finding) {
  const Remedy& remedy = *std::ranges::find(kRemedies, finding.pattern, &Remedy::pattern);
  finding.advice = claim.special_advice.empty() ? remedy.words : claim.special_advice;
  finding.reachable_level = remedy.reaches;
  const bool atomics = finding.pattern == Pattern::false_sharing && finding.operations_per_second;
  if (atomics) finding.reachable_level = 1;
  if (remedy.reaches && finding.share >= limit::kMaterialShare) {
    finding.advice += fmt::format(" At best, the same work then takes {} less thread time.",
                                  human_share(finding.share));
  }
}

}  // namespace conclevel
