#include "src/analysis/waits/observed.h"

#include "src/analysis/thresholds.h"

namespace conclevel {
namespace {

// A lock's own state lies within this many bytes of the word that its waiters sleep on.
constexpr Address kLockWordBytes = 8;

// The samples on a lock, and on what it guards on the same line. A word that one thread keeps
// writing is neither: it only has the bad luck to lie there.
CellSet cells_of(const Observed& seen, const WaitGroup& group) {
  std::map<LineKey, std::vector<Address>> words;
  const auto add_word = [&](const ObjectKey& word) {
    words[{word.pid, line_of(word.object)}].push_back(word.object % kCacheLine);
  };
  for (const ObjectKey& word : group.members) {
    if (word.call == Call::futex) add_word(word);
  }
  if (group.tasks && group.key.object != 0) add_word(group.key);
  CellSet own;
  for (const auto& [key, offsets] : words) {
    const auto line = seen.lines.find(key);
    if (line == seen.lines.end()) continue;
    std::map<Address, CellSet> by_word;
    for (const CellSet::Member& member : line->second.members) {
      by_word[member.key.offset].members.push_back(member);
    }
    for (const auto& [offset, cells] : by_word) {
      const Address at = offset;
      const bool of_lock = std::ranges::any_of(offsets, [&](Address word) {
        return std::max(word, at) - std::min(word, at) < kLockWordBytes;
      });
      const bool stranger = cells.samples() >= limit::kAmpleEvents && cells.minority() == 0 &&
                            cells.sum(&Cell::met) >= limit::kTellingMeetings;
      if (of_lock || !stranger) own.add(cells);
    }
  }
  return own;
}

double time_left_alone(const Observed& seen, const WaitGroup& group) {
  if (group.mutex_like() || !group.switches_rapidly) return 0;  // it is not a fair lock
  double absent = 0;
  for (const auto& [tid, use] : group.total.threads) absent += seen.evidence.threads.at(tid).stolen;
  // Sleeps are scaled to all of a thread's time off the CPU, stolen or not. And while a convoy
  // lasts, all its threads but one are asleep.
  const double asleep = group.total.all.asleep;
  const double waiters = std::max(1.0, group.total.threads.size() - 1.0);
  const double in_convoy = std::clamp(asleep - absent, 0.0, asleep / waiters);
  return std::clamp(seen.evidence.seconds - in_convoy, 0.0, absent);
}

}  // namespace

void measure_switching(const Observed& seen, WaitGroup& group) {
  const WaitUse& all = group.total.all;
  double weighted = 0;
  for (const auto& [tid, use] : group.total.threads) {
    const ThreadEvidence& thread = seen.evidence.threads.at(tid);
    // While a hypervisor keeps its partners away, a thread races through the lock alone. That time
    // in the lock is not work between sleeps.
    const double in_lock = ratio(thread.atomic_samples + use.samples, thread.samples);
    const double work =
        thread.running - std::min(std::min(1.0, in_lock) * thread.running, thread.stolen);
    weighted += use.sleeps * work / std::max(1.0, thread.voluntary);
  }
  group.run_between_sleeps = ratio(weighted, all.sleeps);
  const double from_inside = group.key.call == Call::futex ? limit::kMost : limit::kHandoffWakeups;
  group.switches_rapidly = seen.per_second(all.handed) >= seen.prices.frequent_sleeps() &&
                           all.handed >= from_inside * all.sleeps &&
                           group.run_between_sleeps <= seen.prices.brief_run();
  group.left_alone = time_left_alone(seen, group);
}

Observed::Observed(const Evidence& facts, const TraceInfo& trace)
    : evidence(facts), info(trace), prices(trace.costs) {
  for (const auto& [tid, thread] : evidence.threads) cpu += thread.running;
  sample_seconds = ratio(cpu, evidence.samples);
  for (const auto& [line, cells] : evidence.lines) {
    for (const auto& [key, cell] : cells) lines[line].members.push_back({line, key, &cell});
  }
  groups = join_waits(*this, split_waits(evidence));
  std::ranges::stable_sort(groups, std::greater{}, [](const WaitGroup& group) {
    return std::pair(!group.mutex_like(), group.total.all.sleeps);
  });
  for (WaitGroup& group : groups) {
    group.cells = cells_of(*this, group);
    measure_switching(*this, group);
    group.holders = find_holders(*this, group);
    std::tie(group.role, group.reason) = role_of(*this, group);
  }
}

bool Observed::sees_instructions() const {
  return !info.emulated && evidence.ticks > 0 &&
         evidence.undecoded <= limit::kMost * evidence.samples;
}

double Observed::busy_share(Pid tid) const {
  const ThreadEvidence& thread = evidence.threads.at(tid);
  const double wanted = thread.running + thread.queued + thread.throttled + thread.stolen;
  return tid == kBriefThreads ? 0 : std::min(1.0, per_second(wanted));
}

}  // namespace conclevel
