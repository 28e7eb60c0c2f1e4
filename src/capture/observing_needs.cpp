#include "src/capture/observing_needs.h"

#include <algorithm>
#include <cmath>

namespace conclevel {
namespace {

// In a slice. One sample may be chance; two are over 1% of a CPU.
constexpr int kTellingSamples = 2;
// A second. At this rate calls take 0.1% of a CPU, and sleeps as much.
constexpr double kTellingCalls = 2000;
constexpr double kTellingSleeps = 100;

// Unwinding is the dearest thing that the tracer does, and after the first slices it finds little
// that is new.
constexpr unsigned kEarlySlices = 6;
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

}  // namespace

bool calls_matter(const Snapshot& snapshot) {
  if (snapshot.sample_period == 0) return true;
  return std::ranges::any_of(snapshot.processes, [&](const ProcessSlice& slice) {
    return std::ranges::count_if(slice.samples, is_counted_call, &Sample::call) >=
               kTellingSamples ||
           counted_in(slice.calls) > kTellingCalls * snapshot.call_window ||
           counted_in(slice.sleeps) > kTellingSleeps * snapshot.switch_window ||
           // Memory calls are the operations on a contended mmap_lock.
           std::ranges::any_of(slice.calls, [](const CallTally& tally) {
             return tally.call == Call::kernel_lock && tally.object == kMmapLock;
           });
  });
}

cl_allowance stack_allowance(unsigned slices, Count samples) {
  cl_allowance allowance = slices < kEarlySlices ? kEarlyStacks : kLaterStacks;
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
