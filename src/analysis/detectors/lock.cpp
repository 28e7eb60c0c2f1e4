// A lock that threads wait for in the kernel. Its level is what its typical operation pays, so the
// operations have to be estimated: a hot mutex makes more system calls a second than a convoy does.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

// A lock built on condition variables keeps its state somewhere else: if that takes any time, on
// the line where its threads' atomics take most. A lock that is waited for on descriptors keeps
// none.
double atomics_on_lock_state(const Case& c, const WaitGroup& group) {
  if (!group.can_be_lock()) return 0;
  double most = 0;
  for (const auto& [key, line] : c.evidence.lines) {
    double samples = 0;
    for (const auto& [where, cell] : line) {
      if (where.access == Access::atomic && group.total.threads.contains(where.tid))
        samples += cell.samples;
    }
    most = std::max(most, samples);
  }
  return most >= limit::kHotLineSamples ? most : 0;
}

double handovers(const WaitGroup& group) {
  const WaitUse& all = group.total.all;
  return std::max(all.wakes, all.handed / std::max(1.0, group.woken_per_wake()));
}

double seconds_per_fast_operation(const Case& c) {
  return limit::kAtomicsPerOperation * c.info.costs.contended_ns * 1e-9;
}

// Every wake is an operation. Those that make no call show only as time in the lock's atomics.
double estimate_operations(const Case& c, const WaitGroup& group) {
  const WaitUse& all = group.total.all;
  const double samples = group.mutex_like() ? c.cells_under(group).samples(Access::atomic)
                                            : atomics_on_lock_state(c, group);
  const double unexplained = samples * c.sample_seconds - all.sleeps * limit::kAtomicTimePerSleep;
  return handovers(group) + ratio(std::max(0.0, unexplained), seconds_per_fast_operation(c));
}

// If nobody who uses the lock wants a CPU, its holder is waiting for something that we cannot see,
// which may just be the next piece of work.
bool holders_work(const Case& c, const WaitGroup& group) {
  double wanted = 0;
  for (const auto& [tid, use] : group.total.threads) {
    const ThreadEvidence& thread = c.evidence.threads.at(tid);
    wanted += thread.running + thread.queued + thread.throttled;
  }
  // Until a holder has been seen to hand it over, it could be any thread.
  if (group.total.all.woke == 0) wanted = std::max(wanted, c.cpu);
  return wanted >=
         limit::kWorkingHolderShare * std::min(group.total.all.asleep, c.evidence.seconds);
}

bool behaves_as_lock(const Case& c, const WaitGroup& group) {
  if (group.is_lock()) return true;
  if (!group.can_be_lock()) return false;
  // Waits that are refused, again and again, mean that the word changes hands at great speed.
  const bool racing = c.per_second(group.total.refused) >= limit::kFrequentSleeps &&
                      group.total.refused > group.total.all.sleeps;
  return group.mutual() && (group.brisk(c.evidence) || racing);
}

// How long a thread may have had the lock to itself, with no waiter, only because the lock's other
// users were kept off their CPUs.
double time_left_alone(const Case& c, const WaitGroup& group) {
  if (group.mutex_like() || !group.brisk(c.evidence)) return 0;  // it is not a fair lock
  double absent = 0;
  for (const auto& [tid, use] : group.total.threads) {
    absent += c.evidence.steal_ratio() * c.evidence.threads.at(tid).running;
  }
  // Sleeps are scaled to all of a thread's time off the CPU, stolen or not. And while a convoy
  // lasts, all its threads but one are asleep.
  const double asleep = group.total.all.asleep;
  const double waiters = std::max(1.0, group.total.threads.size() - 1.0);
  const double in_convoy = std::clamp(asleep - absent, 0.0, asleep / waiters);
  return std::clamp(c.evidence.seconds - in_convoy, 0.0, absent);
}

int lock_level(const Case& c, const WaitGroup& group, double operations, double left_alone) {
  const WaitUse& all = group.total.all;
  const bool by_timeout = group.known != nullptr && group.known->waits_by_timeout;
  if (by_timeout && all.asleep - all.handed_seconds > all.asleep / 2) return 5;
  if (all.sleeps > 0 && all.sleeps >= limit::kSwitchingOperations * operations) return 4;
  // While one thread is off the CPU another can run through millions of cheap operations. They do
  // not undo a convoy that takes more of the time.
  const double fast_path =
      (operations - handovers(group)) * seconds_per_fast_operation(c) - left_alone;
  const bool hands_over_asleep = all.sleeps > limit::kSwitchingOperations * handovers(group);
  if (hands_over_asleep && all.sleeps * limit::kCheapestSwitch > fast_path) return 4;
  // Blind to atomics, we would count only the operations that make a call.
  const bool calling = all.wakes > 0 && all.wakes >= limit::kCallingOperations * operations;
  return calling && c.sees_instructions() ? 3 : 2;
}

void explain_lock(const Case& c, const WaitGroup& group, double operations, Finding& finding) {
  const WaitUse& all = group.total.all;
  if (finding.level == 5) {
    finding.evidence.push_back(
        fmt::format("Its waiters sleep {} times a second. {} of their waits run to a timeout, "
                    "which forces the holder to let go.",
                    human_count(c.per_second(all.sleeps)),
                    human_share(ratio(group.total.timed_out, all.waits))));
    return;
  }
  if (operations == 0) return;
  finding.operations_per_second = c.per_second(operations);
  finding.evidence.push_back(
      fmt::format("About {} operations a second, with {} sleeps and {} futex calls.",
                  human_count(c.per_second(operations)), human_count(c.per_second(all.sleeps)),
                  human_count(c.per_second(all.waits + all.wakes))));
  if (finding.level == 4) {
    finding.evidence.push_back(fmt::format("A thread runs for {} between sleeps.",
                                           human_duration(group.run_between_sleeps(c.evidence))));
  }
}

void judge_lock(Case& c, WaitGroup& group) {
  if (!behaves_as_lock(c, group) || !holders_work(c, group)) {
    const bool took_turns = group.can_be_lock() && group.total.all.handed > 0 && group.mutual();
    group.ambiguous = group.is_lock() || (took_turns && holders_work(c, group));
    return;
  }
  const double operations = estimate_operations(c, group);
  const int level = lock_level(c, group, operations, time_left_alone(c, group));
  Claim claim =
      c.describe(group, level, level >= 4 ? Pattern::lock_convoy : Pattern::contended_lock);
  explain_lock(c, group, operations, claim.finding);
  if (level != lock_level(c, group, operations, 0)) {
    claim.finding.confidence = std::min(claim.finding.confidence, Confidence::medium);
  }
  if (level == 4 && group.mutex_like() && claim.special_advice.empty()) {
    claim.special_advice =
        "The lock is held so much of the time that threads usually sleep for it. Move work out "
        "of the section, split the lock, or take it once for a batch.";
  }
  c.take(group, claim);
  claim.charge_sleeps(group);
  c.take_companions(group, claim);
  c.add(std::move(claim));
}

}  // namespace

// A lock built on condition variables or on words of the waiters' own.
void detect_queued_lock(Case& c) {
  for (WaitGroup& group : c.groups) {
    if (!group.claimed && !group.mutex_like() && group.brisk(c.evidence)) judge_lock(c, group);
  }
}

void detect_lock(Case& c) {
  for (WaitGroup& group : c.groups) {
    if (!group.claimed) judge_lock(c, group);
  }
}

}  // namespace conclevel
