// Threads spin while none that could release them is getting on, and such threads are queued for a
// CPU. Both are needed: a busy spin lock also has every thread spinning at times, and
// oversubscribed compute also has a queue.
#include "src/analysis/rules/phrases.h"
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

// Any spin lock stalls when the tracer or a daemon takes a CPU. Less than this share is that.
constexpr double kStalledSpinShare = 0.15;

struct StalledSpin {
  double queued = 0;

  std::vector<std::string> evidence(const Subject& subject) const {
    return {fmt::format("{} of CPU time goes to a wait loop while the threads that it waits for "
                        "are off the CPU.",
                        human_share(subject.cpu_share)),
            fmt::format("On average {:.1f} of them are queued for one.",
                        subject.seen.per_second(queued)),
            rival_sentence(subject.seen.evidence)};
  }
  Advice advice(const Subject& subject) const {
    const std::string_view own = spin_advice(subject.seen, subject.cells.stacks(Access::spin));
    if (!own.empty()) return {std::string(own), 2};
    return {
        "Sleep instead of spinning (an ordinary mutex does), or run no more busy threads than "
        "CPUs.",
        2};
  }
};

struct PassingStall {
  double share = 0;

  std::vector<std::string> evidence(const Subject& /*subject*/) const {
    return {
        fmt::format("About {} of the spinning is for a thread that is off the CPU; with more load "
                    "it would be level 5.",
                    human_share(share))};
  }
  Advice advice(const Subject& /*subject*/) const { return {}; }
};

// The time that the threads which the spinners may be waiting for spent without a CPU.
double awaited_queue_time(const Evidence& evidence, const std::map<Pid, double>& users) {
  double queued = 0;
  for (const auto& [tid, thread] : evidence.threads) {
    if (users.contains(tid) != (users.size() == 1)) queued += thread.queued;
  }
  return queued;
}

// One loop may watch a different word for each waiter, as in a queue lock.
std::map<Address, CellSet> lines_by_loop(const Observed& seen) {
  std::map<Address, CellSet> loops;
  for (const auto& [line, cells] : seen.lines) {
    if (cells.samples(Access::spin) < limit::kMost * cells.samples()) continue;
    loops[cells.hottest(Access::spin).key.code].add(cells);
  }
  return loops;
}

Proposal propose_stall(const CellSet& cells, double share, double queued) {
  Proposal proposal = propose_on(cells, Access::spin, 5, Pattern::preempted_spin);
  proposal.cell_share = share;
  if (cells.by_thread().size() == 1) proposal.at_most = Confidence::medium;
  proposal.facts = facts_of<StalledSpin>(queued);
  return proposal;
}

// A lock or barrier that is stalled some of the time pays at two levels: the rest of its time is
// left for other rules. Polling has no such rest, so a passing stall would set the level.
Proposal propose_part(const Observed& seen, const CellSet& loop, double share, double queued) {
  std::set<LineKey> lines;
  for (const CellSet::Member& member : loop.members) lines.insert(member.line);
  CellSet cells;
  for (const LineKey& key : lines) {
    if (seen.lines.at(key).spun_for_in_turn(seen.evidence)) cells.add(seen.lines.at(key));
  }
  if (cells.members.empty()) return {.facts = facts_of<PassingStall>(share)};
  return propose_stall(cells, share, queued);
}

}  // namespace

Proposals propose_preempted_spin(const Observed& seen) {
  Proposals proposals;
  for (const auto& [loop, cells] : lines_by_loop(seen)) {
    if (cells.samples(Access::spin) < limit::kHotLineSamples) continue;
    const std::map<Pid, double> users = cells.by_thread();
    const double queued = awaited_queue_time(seen.evidence, users);
    // One thread off the CPU can keep all the others spinning, but only while it is off.
    const double spinners = std::max(1.0, std::min<double>(users.size(), seen.info.cpus) - 1);
    const double stalled =
        std::min(cells.sum(&Cell::stalled), ratio(queued * spinners, seen.sample_seconds));
    const double share = stalled / cells.samples();
    if (share >= limit::kMost) {
      proposals.push_back(propose_stall(cells, 1, queued));
    } else if (share >= kStalledSpinShare) {
      proposals.push_back(propose_part(seen, cells, share, queued));
    }
  }
  return proposals;
}

}  // namespace conclevel
