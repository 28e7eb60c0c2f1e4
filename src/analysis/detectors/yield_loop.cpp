// Threads wait by calling sched_yield. What each call pays depends on who else wants the CPU:
// nobody (3), a thread that soon yields in turn (4), or one that keeps it for a time slice (5).
#include "src/analysis/detectors/detectors.h"

namespace conclevel {

void detect_yield_loop(Case& c) {
  for (WaitGroup& group : c.groups) {
    if (group.key.call != Call::yield || group.total.all.waits == 0) continue;
    const double yields = group.total.all.waits;
    double switches = 0;
    std::map<Pid, double> queued_by_yields;
    double queued = 0;
    double running = 0;
    for (const auto& [tid, use] : group.total.threads) {
      const ThreadEvidence& thread = c.evidence.threads.at(tid);
      const double own =
          std::min(1.0, ratio(thread.yield_switches, thread.involuntary + thread.voluntary));
      switches += thread.yield_switches;
      running += thread.running;
      queued += queued_by_yields[tid] = own * thread.queued;
    }
    const double yielding = group.total.all.samples * c.sample_seconds;
    // Threads on a crowded machine lose their slices to each other too. It is a stall only if
    // those that do run get next to nothing done.
    const bool stalls = ratio(queued, switches) >= limit::kTimeSlice && queued >= yielding / 2 &&
                        yielding >= limit::kStalledYieldShare * running;
    // A yield that switches leaves its thread queued. If that time is slight, so were the switches,
    // as when two threads shared a CPU for a moment.
    const bool switching =
        switches >= limit::kSwitchingYields * yields && queued >= limit::kMaterialShare * yielding;

    Claim claim = c.describe(group,
                             stalls      ? 5
                             : switching ? 4
                                         : 3,
                             stalls ? Pattern::preempted_spin : Pattern::yield_loop);
    c.take(group, claim);
    auto& evidence = claim.finding.evidence;
    evidence.push_back(fmt::format("{} yields a second; {} of them switch to another thread.",
                                   human_count(c.per_second(yields)),
                                   human_share(std::min(1.0, switches / yields))));
    if (stalls) {
      for (const auto& [tid, seconds] : queued_by_yields) claim.charges[tid].queued = seconds;
      evidence.push_back(fmt::format("A thread that gives up its CPU is without one for {}.",
                                     human_duration(queued / switches)));
      if (auto rival = rival_sentence(c.evidence); !rival.empty()) evidence.push_back(rival);
    }
    c.add(std::move(claim));
  }
}

}  // namespace conclevel
