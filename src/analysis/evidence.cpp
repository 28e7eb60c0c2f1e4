#include "src/analysis/evidence.h"

#include <algorithm>

namespace conclevel {

ObjectKey key_of(Pid pid, Call call, Address object) {
  const bool shared = (object & kSharedObject) != 0 || call == Call::semaphore ||
                      call == Call::yield || (call == Call::kernel_lock && object != kMmapLock);
  return {shared ? 0 : pid, call, object};
}

WaitUse& WaitUse::operator+=(const WaitUse& other) {
  samples += other.samples;
  waits += other.waits;
  wakes += other.wakes;
  sleeps += other.sleeps;
  asleep += other.asleep;
  handed += other.handed;
  handed_seconds += other.handed_seconds;
  woke += other.woke;
  return *this;
}

std::pair<Call, double> WaitObject::holder_sleep() const {
  std::pair<double, Call> most{0, Call::none};
  double total = 0;
  for (const auto& [call, seconds] : holder_asleep) {
    most = std::max(most, {seconds, call});
    total += seconds;
  }
  return {most.second, total};
}

WaitObject& WaitObject::operator+=(const WaitObject& other) {
  for (const auto& [tid, use] : other.threads) threads[tid] += use;
  all += other.all;
  refused += other.refused;
  empty_wakes += other.empty_wakes;
  woken += other.woken;
  timed_out += other.timed_out;
  for (const auto& [call, seconds] : other.holder_asleep) holder_asleep[call] += seconds;
  last_handed_over = std::max(last_handed_over, other.last_handed_over);
  seen_events += other.seen_events;
  seen_waits += other.seen_waits;
  seen_lock_values += other.seen_lock_values;
  wait_ops.insert(other.wait_ops.begin(), other.wait_ops.end());
  for (size_t bucket = 0; bucket < kWaitBuckets; ++bucket) {
    histogram[bucket] += other.histogram[bucket];
  }
  if (other.longest > longest) {
    longest = other.longest;
    longest_tid = other.longest_tid;
  }
  for (size_t role = 0; role < stacks.size(); ++role) {
    for (const auto& [stack, weight] : other.stacks[role]) stacks[role][stack] += weight;
  }
  return *this;
}

}  // namespace conclevel
