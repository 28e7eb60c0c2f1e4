#include <algorithm>
#include <cmath>
#include <deque>

#include "conclevel/analysis/analyzer.h"
#include "src/analysis/classify.h"

namespace conclevel {
namespace {

// A verdict rests on two refreshes: one odd refresh does not move it, and a real change has moved
// it by the second.
constexpr size_t kRefreshesJudged = 2;
constexpr double kSameLength = 0.02;  // refreshes differ by this much through timing alone
constexpr size_t kHistory = 60;
constexpr int kRefreshesShownAfterExit = 3;

using ProcessId = std::pair<Pid, Count>;

using Slices = std::vector<std::pair<const Snapshot*, const ProcessSlice*>>;

struct Watched {
  ProcessView view;
  int since_exit = 0;
};

// Most processes on a machine do not run at all. The last report on one of those still holds.
bool still_dormant(const Report& last, const Slices& slices) {
  if (last.state != State::idle || last.cpu > 0) return false;
  double seconds = 0;
  for (const auto& [snapshot, slice] : slices) {
    const bool stirred = std::ranges::any_of(slice->threads, [](const ThreadSlice& row) {
      return row.running > 0 || row.voluntary > 0 || !row.wait;
    });
    if (stirred || slice->exited || !slice->stacks.empty()) return false;
    seconds += snapshot->seconds;
  }
  return std::abs(seconds - last.seconds) <= kSameLength * seconds;
}

double time_lost(const ProcessView& view) {
  return ratio(view.report.impact.value_or(0) * view.report.active, view.report.seconds);
}

}  // namespace

struct Monitor::Impl {
  TraceInfo info;
  std::deque<std::vector<Snapshot>> refreshes{1};  // the last is still being added to
  std::map<ProcessId, Watched> watched;
  Count refreshed = 0;

  void judge_processes() {
    std::map<ProcessId, Slices> slices;
    for (const auto& refresh : refreshes) {
      for (const Snapshot& snapshot : refresh) {
        for (const ProcessSlice& slice : snapshot.processes) {
          slices[{slice.pid, slice.born}].emplace_back(&snapshot, &slice);
        }
      }
    }
    for (auto& [id, one] : watched) one.view.exited |= !slices.contains(id);
    for (const auto& [id, own] : slices) {
      ProcessView& view = watched[id].view;
      if (view.exited) continue;  // its last verdict stands
      if (still_dormant(view.report, own)) {
        view.report.started = info.started + own.front().first->start;
      } else {
        Evidence evidence;
        for (const auto& [snapshot, slice] : own) accumulate(evidence, *snapshot, {slice, 1});
        view.report = classify(evidence, info, id.first);
      }
      view.exited = own.back().second->exited;
      view.history.push_back(view.report.level);
      if (view.history.size() > kHistory) view.history.erase(view.history.begin());
    }
  }

  Overview summarise() const {
    Evidence totals;
    double switches = 0;
    double futex_calls = 0;
    for (const Snapshot& snapshot : refreshes.back()) {
      accumulate(totals, snapshot, {});
      const double scale = ratio(snapshot.seconds, snapshot.call_window);
      for (const ProcessSlice& slice : snapshot.processes) {
        totals.samples += slice.samples.size();
        for (const ThreadSlice& row : slice.threads) switches += row.voluntary + row.involuntary;
        for (const CallTally& tally : slice.calls) {
          futex_calls += tally.call == Call::futex ? scale * tally.count : 0;
        }
      }
    }
    Overview overview{.host = info.host,
                      .time = info.started + totals.start + totals.seconds,
                      .seconds = totals.seconds,
                      .cpus = info.cpus,
                      .switches_per_second = ratio(switches, totals.seconds),
                      .overhead = overhead_of(totals, info),
                      .lost = totals.lost};
    if (totals.seconds_with_calls > 0)
      overview.futex_per_second = futex_calls / totals.seconds_with_calls;
    return overview;
  }
};

Monitor::Monitor(TraceInfo info) : impl_(std::make_unique<Impl>(Impl{std::move(info)})) {}

Monitor::~Monitor() = default;

void Monitor::add(const Snapshot& snapshot) {
  impl_->refreshes.back().push_back(snapshot);
}

Overview Monitor::refresh() {
  Impl& self = *impl_;
  self.judge_processes();
  Overview overview = self.summarise();
  overview.number = ++self.refreshed;
  std::vector<const ProcessView*> ranked;
  for (auto entry = self.watched.begin(); entry != self.watched.end();) {
    Watched& one = entry->second;
    if (one.view.exited && ++one.since_exit > kRefreshesShownAfterExit) {
      entry = self.watched.erase(entry);
      continue;
    }
    ranked.push_back(&one.view);
    ++entry;
  }
  std::ranges::stable_sort(ranked, std::greater{}, [](const ProcessView* view) {
    return std::pair(time_lost(*view), view->report.cpu);
  });
  overview.processes.reserve(ranked.size());
  for (const ProcessView* view : ranked) overview.processes.push_back(*view);

  if (self.refreshes.size() == kRefreshesJudged) self.refreshes.pop_front();
  self.refreshes.emplace_back();
  return overview;
}

}  // namespace conclevel
