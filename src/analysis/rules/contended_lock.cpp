// A lock that tasks wait for, with short sections. Its level is what its typical operation pays, so
// the operations have to be estimated: a hot mutex makes more system calls a second than a convoy
// does.
#include "src/analysis/rules/phrases.h"
#include "src/analysis/rules/table.h"
#include "src/analysis/waits/lock_use.h"

namespace conclevel {
namespace {

// Level 3 needs a system call on most operations.
constexpr double kCallingOperations = 0.5;
// A lock that lets a running thread in ahead of the sleepers cannot sleep on this many operations.
constexpr double kSleepsOfFairLock = 0.7;

// An interpreter that runs for less of the time has room for several times the load.
constexpr double kMostlyFree = 0.35;

struct Contention {
  int level = 0;
  double operations = 0;
  bool fair = false;
  bool few_sleeps = false;

  std::vector<std::string> evidence(const Subject& subject) const {
    const Observed& seen = subject.seen;
    const WaitGroup& group = *subject.group;
    const WaitUse& all = group.total.all;
    if (group.goroutine_seconds() > 0) return {waiters_sentence(subject)};
    if (level == 5) {
      return {waiters_sentence(subject),
              fmt::format("They sleep {} times a second. {} of that time ends in a timeout, which "
                          "forces the holder to let go.",
                          human_count(seen.per_second(all.sleeps)),
                          human_share(1 - ratio(all.handed_seconds, all.asleep)))};
    }
    if (operations == 0) return {};
    return {fmt::format("About {} operations a second, with {} sleeps and {} futex calls.",
                        human_count(seen.per_second(operations)),
                        human_count(seen.per_second(all.sleeps)),
                        human_count(seen.per_second(all.waits + all.wakes))),
            level == 4 ? fmt::format("A thread runs for {} between sleeps.",
                                     human_duration(group.run_between_sleeps))
                       : ""};
  }
  Advice advice(const Subject& subject) const {
    if (level < 4)
      return {
          "Split the lock by shard or by thread, take it once for a batch, or shorten the section.",
          1};
    if (subject.group->role == Role::barrier)
      return {
          "The steps between barriers are too small. Do more work in each, or use fewer threads.",
          1};
    if (fair) {
      return {
          "The lock goes to its waiters in turn, which forces a switch for each operation, and the "
          "queue keeps itself going. Use an unfair lock, if no waiter must be served in order, or "
          "take this one once for a batch.",
          2};
    }
    if (subject.group->reason == Reason::rapid_turns)
      return {
          "Threads wake each other for very little work. Pass more at a time, or let one thread do "
          "more before it hands over.",
          2};
    if (few_sleeps)
      return {
          "Few operations sleep for the lock, but those sleeps are its main cost. Move work and "
          "wake-ups out of the section, split the lock, or take it once for a batch.",
          2};
    return {
        "The lock is held so much of the time that threads usually sleep for it. Move work out of "
        "the section, split the lock, or take it once for a batch.",
        2};
  }
};

bool is_fair(const Observed& seen, const WaitGroup& group, double operations) {
  if (group.tasks) return group.tasks->fair_sightings > limit::kMost * group.tasks->sightings;
  if (group.total.wait_ops.contains(FutexOp::wait_pi)) return true;
  // A runtime's threads park in one way for fair locks, unfair ones and queues.
  const bool parked =
      std::ranges::any_of(seen.evidence.runtimes_of(group.key.pid),
                          [](const runtime::Runtime* one) { return one->open_reader != nullptr; });
  return !parked && group.known == nullptr && !group.mutex_like() &&
         group.total.all.sleeps >= kSleepsOfFairLock * operations;
}

// Threads that wake together queue for an interpreter as they would for one CPU, though it is
// mostly free.
bool only_jostles(const Observed& seen, const WaitGroup& group) {
  return group.is_interpreter_lock() && seen.per_second(seen.cpu) < kMostlyFree &&
         seen.per_second(group.seconds()) < limit::kMost;
}

int lock_level(const Observed& seen, const WaitGroup& group, double operations, double left_alone) {
  const WaitUse& all = group.total.all;
  // A goroutine's sleep costs no switch of threads until each operation must wait its turn.
  if (group.goroutine_seconds() > 0) return is_fair(seen, group, operations) ? 4 : 2;
  if (group.is_interpreter_lock() && all.handed_seconds < limit::kMost * all.asleep) return 5;
  if (all.sleeps > 0 && all.sleeps >= limit::kSwitchingOperations * operations) return 4;
  // While one thread is off the CPU another can run through millions of cheap operations. They do
  // not undo a convoy that takes more of the time.
  const double fast_path =
      (operations - group.handovers()) * seen.prices.contended_operation() - left_alone;
  const bool hands_over_asleep = all.sleeps > limit::kSwitchingOperations * group.handovers();
  if (hands_over_asleep && all.sleeps * seen.prices.cheapest_switch() > fast_path) return 4;
  // Blind to atomics, we would count only the operations that make a call.
  const bool calling = all.wakes > 0 && all.wakes >= kCallingOperations * operations;
  return calling && seen.sees_instructions() ? 3 : 2;
}

// Counts are only a guide to cost. A lock that makes a call for each operation is no mere matter of
// calls if its threads spend longer asleep than making them.
bool sleeps_outweigh_calls(const Observed& seen, const WaitGroup& group) {
  const WaitUse& all = group.total.all;
  return all.asleep > (all.samples + group.cells.samples()) * seen.sample_seconds;
}

bool is_contended(const WaitGroup& group) {
  const bool tiny_steps =
      group.role == Role::barrier && group.switches_rapidly && group.wakers_also_wait();
  return (group.role == Role::lock || tiny_steps) && group.holders.working &&
         group.key.call != Call::kernel_lock;
}

}  // namespace

Proposals propose_contended_lock(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (!is_contended(group)) continue;
    if (only_jostles(seen, group)) {
      const size_t index = seen.index_of(group);
      proposals.push_back({.use = Use::queued, .group = index, .takes = {{index, Sleeps::all}}});
      continue;
    }
    const double operations = estimate_operations(seen, group, seen.prices.contended_operation());
    const int by_counts = lock_level(seen, group, operations, group.left_alone);
    const int level = by_counts == 3 && sleeps_outweigh_calls(seen, group) ? 4 : by_counts;
    Proposal& proposal = proposals.emplace_back(propose_on_lock(
        seen, group, level, level >= 4 ? Pattern::lock_convoy : Pattern::contended_lock));
    // Two ways of reckoning that disagree leave room for doubt.
    if (level != by_counts || by_counts != lock_level(seen, group, operations, 0))
      proposal.at_most = Confidence::medium;
    // Nobody has shown that each of these words is a lock, and some may be a condition's.
    if (group.scattered) proposal.at_most = Confidence::medium;
    // The rest of the main user's time on the lock is the cost of an uncontended one. Goroutines
    // move between threads, and each wait that a thread began met the lock in another's hands.
    if (group.goroutine_seconds() == 0 && group.mutex_like()) {
      const double met = ratio(group.total.all.waits * seen.prices.contended_operation(),
                               group.cells.samples() * seen.sample_seconds);
      proposal.cell_share = std::min(1.0, std::max(met, group.cells.contendable_share()));
    }
    if (level == 4 && group.is_interpreter_lock() &&
        seen.per_second(group.seconds()) < limit::kMost)
      proposal.at_most = Confidence::medium;
    if (level == 5) {
      proposal.busy_share = estimate_busy_share(seen, group);
    } else if (operations > 0) {
      proposal.operations = operations;
      const double spent = (group.cells.samples() + group.total.all.samples) * seen.sample_seconds;
      const double after =
          level == 4 ? seen.prices.contended_operation() : seen.prices.uncontended_operation();
      proposal.cpu_share_left = std::min(1.0, ratio(operations * after, spent));
    }
    proposal.facts = facts_of<Contention>(level, operations, is_fair(seen, group, operations),
                                          level != by_counts);
  }
  return proposals;
}

}  // namespace conclevel
