// Threads wait by calling sched_yield. What each call pays depends on who else wants the CPU:
// nobody (3), a thread that soon yields in turn (4), or one that keeps it for a time slice (5).
#include "src/analysis/rules/phrases.h"
#include "src/analysis/rules/table.h"
#include "src/analysis/waits/yield_cause.h"

namespace conclevel {
namespace {

// A waiting loop yields a few times for each operation, so this many switching yields make one
// operation in ten switch.
constexpr double kSwitchingYields = 0.03;
// A thread that is off the CPU this long for each switch has lost a time slice, not a turn.
constexpr double kTimeSlice = 0.5e-3;
// Threads that are held up spend all their CPU time in the yield and the loop around it.
constexpr double kStalledYieldShare = 0.7;
// With one thread queued for every two that yield, the queue is what they wait for.
constexpr double kStalledQueueShare = 0.5;

struct Yields {
  double yields = 0;
  double switches = 0;
  double queued = 0;
  bool stalls = false;
  YieldCause cause;

  std::vector<std::string> evidence(const Subject& subject) const {
    const std::string rate = fmt::format("{} yields a second; {} of them switch to another thread.",
                                         human_count(subject.seen.per_second(yields)),
                                         human_share(std::min(1.0, switches / yields)));
    if (!stalls) return {rate};
    return {rate,
            fmt::format("A thread that gives up its CPU is without one for {}.",
                        human_duration(queued / switches)),
            rival_sentence(subject.seen.evidence)};
  }
  Advice advice(const Subject& subject) const {
    if (cause.queue != nullptr)
      return {"Pass work in batches: the two ends meet at the queue's lock for each item.", 1};
    if (cause.lock != nullptr || cause.approached) {
      return {
          "Threads meet at this lock so often that they keep yielding for it. Split it by "
          "shard or by thread, or take it once for a batch.",
          2};
    }
    const std::string_view own = spin_advice(subject.seen, subject.group->paying_stacks());
    if (!own.empty()) return {std::string(own), 2, false};
    return {stalls ? "Sleep instead of spinning (an ordinary mutex does), or run no more busy "
                     "threads than CPUs."
                   : "Replace the yielding wait with an ordinary mutex or a condition variable, or "
                     "spin briefly and then sleep.",
            2, false};
  }
  void complete(const Subject& subject, Finding& finding) const {
    if (!cause.approached) return;
    const Evidence& evidence = subject.seen.evidence;
    finding.sites = sites_of(evidence, cause.approached_from);
    finding.stacks = ranked_stacks(evidence, cause.approached_from);
    finding.object =
        name_memory(evidence, cause.approached->pid, cause.approached->object, finding.sites);
  }
};

// Makes the lock or the queue that the yields are for the proposal's subject.
void charge_to_cause(const Observed& seen, const YieldCause& cause, Proposal& proposal) {
  const WaitGroup* subject = cause.lock != nullptr ? cause.lock : cause.queue;
  if (subject == nullptr) return;
  proposal.group = seen.index_of(*subject);
  proposal.cells = subject->cells;
  proposal.waits_for_work = subject == cause.queue;
  proposal.takes.push_back({*proposal.group, proposal.waits_for_work ? Sleeps::none : Sleeps::all});
  if (subject == cause.queue) {
    proposal.level = 4;
    proposal.pattern = Pattern::handoff;
  }
}

}  // namespace

Proposals propose_yield_loop(const Observed& seen) {
  Proposals proposals;
  for (const WaitGroup& group : seen.groups) {
    if (group.key.call != Call::yield || group.total.all.waits == 0) continue;
    Yields facts{.yields = group.total.all.waits};
    std::map<Pid, double> queued_by_yields;
    double running = 0;
    for (const auto& [tid, use] : group.total.threads) {
      const ThreadEvidence& thread = seen.evidence.threads.at(tid);
      const double own =
          std::min(1.0, ratio(thread.yield_switches, thread.involuntary + thread.voluntary));
      facts.switches += thread.yield_switches;
      running += thread.running;
      facts.queued += queued_by_yields[tid] = own * thread.queued;
    }
    const double yielding = group.total.all.samples * seen.sample_seconds;
    // Threads on a crowded machine lose their slices to each other too. It is a stall only if those
    // that do run get next to nothing done.
    facts.stalls = ratio(facts.queued, facts.switches) >= kTimeSlice &&
                   facts.queued >= kStalledQueueShare * yielding &&
                   yielding >= kStalledYieldShare * running;
    // A yield that switches leaves its thread queued. If that time is slight, so were the switches,
    // as when two threads shared a CPU for a moment.
    const bool switching = facts.switches >= kSwitchingYields * facts.yields &&
                           facts.queued >= limit::kMaterialShare * yielding;
    const int level = facts.stalls ? 5 : switching ? 4 : 3;
    Proposal& proposal = proposals.emplace_back(
        propose_on(seen, group, level, facts.stalls ? Pattern::preempted_spin : Pattern::yield_loop,
                   Sleeps::none));
    facts.cause = cause_of_yields(seen, group, yielding + facts.queued);
    charge_to_cause(seen, facts.cause, proposal);
    if (facts.stalls) proposal.queued = queued_by_yields;
    proposal.facts = facts_of<Yields>(facts);
  }
  return proposals;
}

}  // namespace conclevel
