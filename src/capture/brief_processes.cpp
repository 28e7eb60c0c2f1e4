#include "src/capture/brief_processes.h"

#include <algorithm>

namespace conclevel {
namespace {

// The ancestor's one tally for all its brief processes' calls of a kind. These come last.
template <typename Tally>
Tally& brief_tally(std::vector<Tally>& tallies, const Tally& like) {
  for (auto own = tallies.rbegin(); own != tallies.rend() && own->tid == kBriefThreads; ++own) {
    if (own->call == like.call && own->op == like.op) return *own;
  }
  return tallies.emplace_back(Tally{.tid = kBriefThreads, .call = like.call, .op = like.op});
}

}  // namespace

void adopt_brief_process(ProcessSlice& ancestor, const ProcessSlice& brief) {
  ancestor.events.forks += brief.events.forks;
  ancestor.events.threads += brief.events.threads;
  ancestor.events.exits += brief.events.exits;
  ancestor.events.execs += brief.events.execs;
  ancestor.events.renames += brief.events.renames;
  for (const Sample& sample : brief.samples) {
    ancestor.samples.push_back({.time = sample.time,
                                .tid = kBriefThreads,
                                .cpu = sample.cpu,
                                .kernel = sample.kernel,
                                .call = sample.call,
                                .access = sample.kernel ? Access::unknown : Access::none});
  }
  for (const CallTally& tally : brief.calls) {
    if (tally.call == Call::kernel_lock || tally.call == Call::memory) continue;
    CallTally& total = brief_tally(ancestor.calls, tally);
    total.count += tally.count;
    total.fruitless += tally.fruitless;
    total.timed_out += tally.timed_out;
    total.woken += tally.woken;
  }
  for (const SleepTally& tally : brief.sleeps) {
    SleepTally& total = brief_tally(ancestor.sleeps, tally);
    total.count += tally.count;
    total.seconds += tally.seconds;
    total.longest = std::max(total.longest, tally.longest);
    std::ranges::transform(total.histogram, tally.histogram, total.histogram.begin(), std::plus{});
  }
}

void estimate_brief_time(ProcessSlice& ancestor, double sample_period) {
  const auto row = std::ranges::find(ancestor.threads, kBriefThreads, &ThreadSlice::tid);
  if (row == ancestor.threads.end()) return;
  const auto samples = std::ranges::count(ancestor.samples, kBriefThreads, &Sample::tid);
  const double missed = std::max(0.0, static_cast<double>(samples) * sample_period - row->running);
  row->running += missed;
  row->alive = std::max(row->alive, row->running + row->queued);
}

}  // namespace conclevel
