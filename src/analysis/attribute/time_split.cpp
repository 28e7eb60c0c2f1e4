#include "src/analysis/attribute/time_split.h"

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

Use use_of_sleep(const WaitGroup& group, bool unclassified) {
  if (unclassified) return Use::unclassified;
  if (group.role == Role::timer || group.role == Role::poll) return Use::sleep;
  if (group.role == Role::io) return Use::io;
  return group.can_be_lock() || group.key.call == Call::child ? Use::idle : Use::io;
}

// Each thread's time, less the sleeps that findings are charged for. A sample stands for
// `weight(thread)` seconds.
template <typename Weight>
Splits plain_time(const Observed& seen, const Attribution& attribution, Weight weight) {
  Splits splits;
  for (const auto& [tid, thread] : seen.evidence.threads) {
    TimeSplit& time = splits[tid];
    time[Use::kernel] = thread.kernel_samples * weight(thread);
    time[Use::work] = (thread.samples - thread.kernel_samples) * weight(thread);
    time[Use::queued] = thread.queued;
    time[Use::throttled] = thread.throttled;
    time[Use::sleep] = thread.stopped;
    time[Use::unclassified] = thread.unseen;
  }
  for (const WaitGroup& group : seen.groups) {
    if (group.key.call == Call::kernel_lock) continue;  // within the sleeps of other calls
    const Sleeps charged = attribution.charged[seen.index_of(group)];
    const Use use = use_of_sleep(group, is_unclassified(seen, attribution, group));
    for (const auto& [tid, own] : group.total.threads) {
      const double rest = std::max(0.0, own.asleep - charged_sleep(own, charged));
      // Waiting for another thread of the program is not I/O, whatever the call.
      const bool descriptor = use == Use::io && !group.can_be_lock() && charged == Sleeps::none;
      const double handed = descriptor ? std::min(rest, own.handed_seconds) : 0;
      splits[tid][Use::idle] += handed;
      splits[tid][use] += rest - handed;
    }
  }
  return splits;
}

template <typename Weight>
Splits split_by_thread(const Observed& seen, const Attribution& attribution, Weight weight) {
  Splits splits = plain_time(seen, attribution, weight);
  for (const auto* claims : {&attribution.others, &attribution.claims}) {
    for (const Claim& claim : *claims) {
      const int level = claim.proposal.level;
      const Use use = level == kNoFinding ? claim.proposal.use : use_of_level(level);
      for (const auto& [tid, charge] : claim.charges) {
        TimeSplit& time = splits[tid];
        const double each = weight(seen.evidence.threads.at(tid));
        move_time(time, Use::work, use, charge.user_samples * each);
        if (level != kNoFinding) move_time(time, Use::kernel, use, charge.kernel_samples * each);
        move_time(time, Use::queued, use, charge.queued);
        double left = charge.in_kernel_lock;
        for (const Use from : {Use::io, Use::unclassified, Use::kernel})
          left = move_time(time, from, use, left);
        time[use] += left + charge.asleep;
      }
    }
  }
  return splits;
}

ThreadRow thread_row(const Observed& seen, Pid tid, TimeSplit time) {
  const ThreadEvidence& thread = seen.evidence.threads.at(tid);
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
  if (active == 0 || active < limit::kIdleLoad * seen.evidence.seconds) return row;
  const auto* costliest = std::max_element(seconds.data(), seconds.data() + kLevels - 1);
  const int level =
      time.lost() >= limit::kMaterialShare * active ? costliest - seconds.data() + 1 : 0;
  if (level >= 3 || seen.sees_instructions()) row.level = level;
  return row;
}

}  // namespace

bool is_unclassified(const Observed& seen, const Attribution& attribution, const WaitGroup& group) {
  const bool may_cost =
      group.role == Role::lock || group.role == Role::pool || group.role == Role::unknown;
  const size_t index = seen.index_of(group);
  return may_cost && group.can_be_lock() && !attribution.claim_of[index] &&
         attribution.charged[index] == Sleeps::none;
}

TimeAccount split_time(const Observed& seen, const Attribution& attribution) {
  TimeAccount account;
  // Most of a thousand threads have no sample, so for the whole every sample weighs the same. Only
  // a thread's own row is scaled to its own CPU time.
  const auto same_weight = [&](const ThreadEvidence&) { return seen.sample_seconds; };
  for (const auto& [tid, time] : split_by_thread(seen, attribution, same_weight)) {
    for (size_t use = 0; use < kUses; ++use) account.whole.seconds[use] += time.seconds[use];
  }
  if (seen.evidence.samples == 0) account.whole[Use::work] += seen.cpu;
  for (const Claim& claim : attribution.claims) {
    account.whole[use_of_level(claim.proposal.level)] += claim.goroutine_seconds;
  }
  for (const WaitGroup& group : seen.groups) {
    if (is_unclassified(seen, attribution, group))
      account.whole[Use::unclassified] += group.goroutine_seconds();
  }

  const auto own_weight = [](const ThreadEvidence& one) { return ratio(one.running, one.samples); };
  for (const auto& [tid, time] : split_by_thread(seen, attribution, own_weight)) {
    account.threads.push_back(thread_row(seen, tid, time));
  }
  std::ranges::stable_sort(account.threads, std::greater{}, [](const ThreadRow& row) {
    return std::pair(row.time.lost(), row.cpu);
  });
  return account;
}

}  // namespace conclevel
