// Threads spin while none that could release them is getting on, and such threads are queued for a
// CPU. Both are needed: a busy spin lock also has every thread spinning at times, and
// oversubscribed compute also has a queue.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {
namespace {

// The time that the threads which the spinners may be waiting for spent without a CPU.
double awaited_queue_time(const Evidence& evidence, const std::map<Pid, double>& users) {
  double queued = 0;
  for (const auto& [tid, thread] : evidence.threads) {
    if (users.contains(tid) != (users.size() == 1)) queued += thread.queued;
  }
  return queued;
}

// One loop may watch a different word for each waiter, as in a queue lock.
std::map<Address, CellSet> lines_by_loop(const Case& c) {
  std::map<Address, CellSet> loops;
  for (const auto& [line, cells] : c.lines) {
    if (cells.samples(Access::spin) < cells.samples() / 2) continue;
    std::ranges::copy(cells.members,
                      std::back_inserter(loops[cells.hottest(Access::spin).key.code].members));
  }
  return loops;
}

void claim_stall(Case& c, const CellSet& cells, double share, double queued) {
  Claim claim = c.describe(cells, Access::spin, 5, Pattern::preempted_spin);
  claim.charge_samples(cells, share);
  Finding& finding = claim.finding;
  if (cells.by_thread().size() == 1)
    finding.confidence = std::min(finding.confidence, Confidence::medium);
  finding.evidence.push_back(fmt::format(
      "{} of CPU time goes to a wait loop while the threads that it waits for are off the CPU.",
      human_share(ratio(share * cells.samples(), c.evidence.samples))));
  finding.evidence.push_back(
      fmt::format("On average {:.1f} of them are queued for one.", c.per_second(queued)));
  if (auto rival = rival_sentence(c.evidence); !rival.empty()) finding.evidence.push_back(rival);
  for (const Runtime* runtime : runtimes_of(c.evidence)) {
    if (!runtime->spin_advice.empty()) claim.special_advice = runtime->spin_advice;
  }
  c.add(std::move(claim));
}

// A lock or barrier that is stalled some of the time pays at two levels: the rest of its time is
// left for the other detectors. Polling has no such rest, so a passing stall would set the level.
bool claim_part(Case& c, const CellSet& loop, double share, double queued) {
  std::set<LineKey> lines;
  for (const CellSet::Member& member : loop.members) lines.insert(member.line);
  CellSet cells;
  for (const LineKey& key : lines) {
    CellSet& line = c.lines.at(key);
    if (!spun_for_in_turn(c.evidence, line)) continue;
    std::ranges::copy(line.members, std::back_inserter(cells.members));
    for (CellSet::Member& member : line.members) member.unclaimed = 1 - share;
  }
  if (cells.members.empty()) return false;
  claim_stall(c, cells, share, queued);
  return true;
}

}  // namespace

void detect_preempted_spin(Case& c) {
  for (const auto& [loop, cells] : lines_by_loop(c)) {
    if (cells.samples(Access::spin) < limit::kHotLineSamples) continue;
    const std::map<Pid, double> users = cells.by_thread();
    const double queued = awaited_queue_time(c.evidence, users);
    // One thread off the CPU can keep all the others spinning, but only while it is off.
    const double spinners = std::max(1.0, std::min<double>(users.size(), c.info.cpus) - 1);
    const double stalled =
        std::min(cells.sum(&Cell::stalled), ratio(queued * spinners, c.sample_seconds));
    const double share = stalled / cells.samples();
    if (share >= 0.5) {
      claim_stall(c, cells, 1, queued);
      c.take_lines(cells);
    } else if (share >= limit::kStalledSpinShare && !claim_part(c, cells, share, queued)) {
      c.notes.push_back(fmt::format(
          "About {} of the spinning is for a thread that is off the CPU; with more load it would "
          "be level 5.",
          human_share(share)));
    }
  }
}

}  // namespace conclevel
