#include "src/analysis/accumulate/evidence.h"

#include <algorithm>

namespace conclevel {

ObjectKey key_of(Pid pid, Call call, Address object) {
  const bool shared = (object & kSharedObject) != 0 || call == Call::semaphore ||
                      call == Call::yield || (call == Call::kernel_lock && object != kMmapLock);
  return {shared ? 0 : pid, call, object};
}

void add_stacks(StackWeights& into, const StackWeights& more, double scale) {
  for (const auto& [stack, weight] : more) into[stack] += scale * weight;
}

double weight_of(const StackWeights& weights) {
  double total = 0;
  for (const auto& [stack, weight] : weights) total += weight;
  return total;
}

void WaitUse::add(const WaitUse& other, double share) {
  using U = WaitUse;
  for (const auto field : {&U::samples, &U::waits, &U::wakes, &U::sleeps, &U::asleep, &U::handed,
                           &U::handed_seconds, &U::woke}) {
    this->*field += share * other.*field;
  }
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

void WaitObject::add_totals(const WaitObject& other, double share) {
  using O = WaitObject;
  for (const auto field : {&O::refused, &O::empty_wakes, &O::woken, &O::timed_out, &O::together,
                           &O::seen_events, &O::seen_waits, &O::seen_lock_values}) {
    this->*field += share * other.*field;
  }
  for (const auto& [pid, seconds] : other.woken_by_others) woken_by_others[pid] += share * seconds;
  for (const auto& [call, seconds] : other.holder_asleep) holder_asleep[call] += share * seconds;
  last_handed_over = std::max(last_handed_over, other.last_handed_over);
  wait_ops.insert(other.wait_ops.begin(), other.wait_ops.end());
  for (size_t bucket = 0; bucket < kWaitBuckets; ++bucket) {
    histogram[bucket] += share * other.histogram[bucket];
  }
  for (size_t role = 0; role < stacks.size(); ++role) {
    add_stacks(stacks[role], other.stacks[role], share);
  }
}

WaitObject& WaitObject::operator+=(const WaitObject& other) {
  add_totals(other, 1);
  for (const auto& [tid, use] : other.threads) threads[tid].add(use);
  all.add(other.all);
  for (const auto& [waking, seconds] : other.wakings) wakings[waking] += seconds;
  if (other.longest > longest) {
    longest = other.longest;
    longest_tid = other.longest_tid;
  }
  return *this;
}

runtime::Runtimes Evidence::runtimes_of(Pid pid) const {
  if (const auto own = processes.find(pid); own != processes.end()) return own->second.runtimes;
  std::set<std::string> all;
  for (const auto& [other, process] : processes) {
    all.insert(process.runtime_names.begin(), process.runtime_names.end());
  }
  return runtime::runtimes_named(all);
}

}  // namespace conclevel
