#include "src/capture/observing_needs.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace conclevel {
namespace {

// In a slice. One sample may be chance.
constexpr int kTellingSamples = 2;
// A second. At this rate calls take 0.1% of a CPU, and sleeps as much.
constexpr double kTellingCalls = 2000;
constexpr double kTellingSleeps = 100;
// Calls that take less of a CPU than this, and are fewer a second, are no finding of their own.
// They still say how the waits that the switch hooks see have ended.
constexpr double kCostlyShare = 0.04;
constexpr int kCostlySamples = 4;
constexpr double kCostlyCalls = 20000;
constexpr double kSlightNeed = 0.35;
// A healthy runtime is caught at a lock now and then: more so on a full machine, where holders are
// preempted, and where such moments cannot be leaving a CPU idle.
constexpr double kTellingWaiters = 0.25;  // in an average look
constexpr double kTellingLooksWhenFull = 0.6;
constexpr double kLooksByChance = 2;

// Unwinding is the dearest thing that the tracer does, and after the first slices it finds little
// that is new.
constexpr unsigned kEarlySlices = 6;
constexpr unsigned kEarlySlicesWhenSparing = 3;
constexpr cl_allowance kEarlyStacks{.sites = 16, .objects = 20, .repeats = 12, .samples = 20};
constexpr cl_allowance kLaterStacks{.sites = 8, .objects = 8, .repeats = 4, .samples = 10};
constexpr unsigned kSlicesBetweenFreshStacks = 4;

// Of a period. Interrupts are often late by less.
constexpr double kMostPhaseDifference = 0.2;

bool is_counted_call(Call call) {
  return call == Call::futex || call == Call::yield || call == Call::semaphore;
}

template <typename Tally>
double counted_in(const std::vector<Tally>& tallies) {
  double count = 0;
  for (const Tally& tally : tallies) count += is_counted_call(tally.call) ? tally.count : 0;
  return count;
}

double need_of(const ProcessSlice& slice, const Snapshot& snapshot) {
  // Memory calls are the operations on a contended mmap_lock.
  const auto is_mmap_lock = [](const CallTally& tally) {
    return tally.call == Call::kernel_lock && tally.object == kMmapLock;
  };
  const auto samples = std::ranges::count_if(slice.samples, is_counted_call, &Sample::call);
  const double calls = counted_in(slice.calls);
  if ((samples >= kCostlySamples &&
       samples * snapshot.sample_period >= kCostlyShare * snapshot.seconds) ||
      calls > kCostlyCalls * snapshot.call_window ||
      std::ranges::any_of(slice.calls, is_mmap_lock)) {
    return 1;
  }
  const bool some = samples >= kTellingSamples || calls > kTellingCalls * snapshot.call_window ||
                    counted_in(slice.sleeps) > kTellingSleeps * snapshot.switch_window;
  return some ? kSlightNeed : 0;
}

bool is_held_up(Activity activity) {
  return activity == Activity::lock || activity == Activity::permit || activity == Activity::send ||
         activity == Activity::paused;
}

}  // namespace

double need_for_calls(const Snapshot& snapshot) {
  if (snapshot.sample_period == 0) return 1;
  double need = 0;
  for (const ProcessSlice& slice : snapshot.processes)
    need = std::max(need, need_of(slice, snapshot));
  return need;
}

bool looks_matter(const Snapshot& snapshot, bool machine_full) {
  return std::ranges::any_of(snapshot.processes, [&](const ProcessSlice& slice) {
    double waiters = 0;
    std::set<std::uint32_t> looks;
    for (const TaskSample& sample : slice.task_samples) {
      if (!is_held_up(sample.activity)) continue;
      waiters += sample.tasks;
      looks.insert(sample.look);
    }
    return machine_full
               ? looks.size() > std::max(kLooksByChance, kTellingLooksWhenFull * slice.looks)
               : waiters > kTellingWaiters * slice.looks;
  });
}

cl_allowance stack_allowance(unsigned slices, Count samples, bool sparing) {
  const bool early = slices < (sparing ? kEarlySlicesWhenSparing : kEarlySlices);
  cl_allowance allowance = early ? kEarlyStacks : kLaterStacks;
  // Spread over the slice, with some to spare. Odd, so that it does not fall in step with threads
  // that take turns.
  allowance.samples_per_stack = static_cast<std::uint32_t>(samples / allowance.samples) | 1;
  allowance.samples *= 2;
  return allowance;
}

bool wants_fresh_stacks(unsigned slices) {
  return slices % kSlicesBetweenFreshStacks == 0;
}

bool samples_in_phase(std::span<const CpuActivity> cpus, double period, std::uint64_t since_ns) {
  const CpuActivity* first = nullptr;
  for (const CpuActivity& cpu : cpus) {
    if (cpu.last_sample_ns <= since_ns) continue;
    if (first == nullptr) first = &cpu;
    const auto apart_ns = static_cast<std::int64_t>(cpu.last_sample_ns - first->last_sample_ns);
    const double periods = static_cast<double>(apart_ns) * 1e-9 / period;
    if (std::abs(periods - std::round(periods)) > kMostPhaseDifference) return false;
  }
  return true;
}

}  // namespace conclevel
