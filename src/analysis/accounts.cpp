#include <algorithm>

#include "src/analysis/judge.h"
#include "src/analysis/thresholds.h"

namespace conclevel {
namespace {

using Splits = std::map<Pid, TimeSplit>;

Use use_of_level(int level) {
  return static_cast<Use>(level - 1);
}

// Moves up to `seconds`, and gives what could not be moved.
double move_time(TimeSplit& time, Use from, Use to, double seconds) {
  const double moved = std::min(time[from], seconds);
  time[from] -= moved;
  time[to] += moved;
  return seconds - moved;
}

Use use_of_sleep(const WaitGroup& group) {
  switch (group.key.call) {
    case Call::futex:
    case Call::semaphore:
      return group.ambiguous && !group.claimed ? Use::unclassified : Use::idle;
    case Call::child:
      return Use::idle;
    case Call::sleep:
      return Use::sleep;
    default:
      return Use::io;
  }
}

// Each thread's time as if there were no findings. A sample stands for `weight(thread)` seconds.
template <typename Weight>
Splits plain_time(const Case& c, Weight weight) {
  Splits splits;
  for (const auto& [tid, thread] : c.evidence.threads) {
    TimeSplit& time = splits[tid];
    time[Use::kernel] = thread.kernel_samples * weight(thread);
    time[Use::work] = (thread.samples - thread.kernel_samples) * weight(thread);
    time[Use::queued] = thread.queued;
    time[Use::throttled] = thread.throttled;
    time[Use::sleep] = thread.stopped;
    time[Use::unclassified] = thread.unseen;
  }
  for (const WaitGroup& group : c.groups) {
    if (group.key.call == Call::kernel_lock) continue;  // within the sleeps of other calls
    const Use use = use_of_sleep(group);
    for (const auto& [tid, own] : group.total.threads) {
      // Waiting for another thread of the program is not I/O, whatever the call.
      const double handed = use == Use::io ? own.handed_seconds : 0;
      splits[tid][Use::idle] += handed;
      splits[tid][use] += std::max(0.0, own.asleep - handed);
    }
  }
  return splits;
}

template <typename Weight>
Splits split_time(const Case& c, Weight weight) {
  Splits splits = plain_time(c, weight);
  for (const auto& [tid, samples] : c.polling_samples) {
    move_time(splits[tid], Use::work, Use::polling, samples * weight(c.evidence.threads.at(tid)));
  }
  for (const Claim& claim : c.claims) {
    const Use level = use_of_level(claim.finding.level);
    for (const auto& [tid, charge] : claim.charges) {
      TimeSplit& time = splits[tid];
      const double each = weight(c.evidence.threads.at(tid));
      move_time(time, Use::work, level, charge.user_samples * each);
      move_time(time, Use::kernel, level, charge.kernel_samples * each);
      move_time(time, Use::idle, level, charge.asleep);
      move_time(time, Use::queued, level, charge.queued);
      double left = charge.in_kernel_lock;
      for (const Use from : {Use::io, Use::unclassified, Use::kernel}) {
        left = move_time(time, from, level, left);
      }
      time[level] += left;
    }
  }
  return splits;
}

ThreadRow thread_row(const Case& c, Pid tid, TimeSplit time) {
  const ThreadEvidence& thread = c.evidence.threads.at(tid);
  if (thread.samples == 0) time[Use::work] += thread.running;
  ThreadRow row{.pid = thread.pid,
                .tid = tid,
                .name = thread.name,
                .cpu = thread.running,
                .time = time,
                .voluntary_switches = to_count(thread.voluntary),
                .involuntary_switches = to_count(thread.involuntary)};
  const auto& seconds = time.seconds;
  if (time.total() > 0)
    row.main_use = static_cast<Use>(std::ranges::max_element(seconds) - seconds.begin());
  const double active = time.active();
  if (active == 0 || active < limit::kIdleLoad * c.evidence.seconds) return row;
  const auto* costliest = std::max_element(seconds.data(), seconds.data() + kLevels - 1);
  const int level =
      time.lost() >= limit::kMaterialShare * active ? costliest - seconds.data() + 1 : 0;
  if (level >= 3 || c.sees_instructions()) row.level = level;
  return row;
}

void find_longest_stall(const Case& c, Report& report) {
  for (const Claim& claim : c.claims) {
    const Finding& finding = claim.finding;
    // The sleeps of a herd or a hand-off are waits for work.
    const bool on_lock = finding.pattern != Pattern::handoff &&
                         finding.pattern != Pattern::thundering_herd &&
                         finding.pattern != Pattern::syscall_per_op;
    const double longest = on_lock && finding.waits ? finding.waits->max.value_or(0) : 0;
    if (longest < (report.longest_stall ? report.longest_stall->seconds : limit::kNotableStall))
      continue;
    report.longest_stall = Stall{longest, claim.longest_tid, finding.object};
    if (!finding.sites.empty()) report.longest_stall->site = finding.sites.front();
  }
}

}  // namespace

void settle_accounts(const Case& c, Report& report) {
  // Most of a thousand threads have no sample, so for the whole every sample weighs the same. Only
  // a thread's own row is scaled to its own CPU time.
  for (const auto& [tid, time] :
       split_time(c, [&](const ThreadEvidence&) { return c.sample_seconds; })) {
    for (size_t use = 0; use < kUses; ++use) report.time.seconds[use] += time.seconds[use];
  }
  if (c.evidence.samples == 0) report.time[Use::work] += c.cpu;
  report.cpu = c.cpu;
  report.active = report.time.active();

  const auto own_weight = [](const ThreadEvidence& one) { return ratio(one.running, one.samples); };
  double kernel_samples = 0;
  for (const auto& [tid, time] : split_time(c, own_weight)) {
    report.threads.push_back(thread_row(c, tid, time));
    kernel_samples += c.evidence.threads.at(tid).kernel_samples;
  }
  std::ranges::stable_sort(report.threads, std::greater{}, [](const ThreadRow& row) {
    return std::pair(row.time.lost(), row.cpu);
  });
  if (c.evidence.samples >= limit::kFewestSamples)
    report.kernel_share = kernel_samples / c.evidence.samples;

  for (const Claim& claim : c.claims) {
    Finding finding = claim.finding;
    finding.share = std::min(1.0, ratio(finding.seconds, report.active));
    const bool fatal =
        finding.pattern == Pattern::deadlock || finding.pattern == Pattern::stuck_lock;
    const bool listed =
        finding.share >= limit::kListedShare && report.findings.size() < limit::kListedFindings;
    if (!fatal && !listed) continue;
    advise(claim, finding);
    report.findings.push_back(std::move(finding));
  }
  find_longest_stall(c, report);
}

}  // namespace conclevel
