#include <algorithm>
#include <cmath>

#include "conclevel/analysis/analyzer.h"
#include "src/analysis/classify.h"

namespace conclevel {
namespace {

constexpr double kSameLength = 0.02;  // refreshes differ by this much through timing alone
constexpr size_t kHistory = 60;
constexpr int kRefreshesShownAfterExit = 3;
// An idle process that only wakes this often, and runs for this much of the time, is judged this
// seldom.
constexpr double kDozingWakeups = 2;  // a second
constexpr double kDozingLoad = 0.001;
constexpr double kSecondsBetweenDozingVerdicts = 5;

using ProcessId = std::pair<Pid, Count>;

// What one process did over some refreshes. Slices are added up as they come, and not kept, so the
// length of a refresh does not matter to memory.
struct Stretch {
  Evidence evidence;
  bool eventful = false;  // in a way that a few wake-ups can show, as a new wait for a lock does

  void add(const Snapshot& snapshot, const ProcessSlice& slice) {
    accumulate(evidence, snapshot, {&slice, 1});
    const auto unsettled = [](const ThreadSlice& row) {
      if (!row.wait) return true;
      const Call call = row.wait->call;
      return (row.running > 0 || row.voluntary > 0) && call != Call::sleep && call != Call::poll &&
             call != Call::read && call != Call::child;
    };
    eventful = eventful || slice.exited || !slice.stacks.empty() ||
               std::ranges::any_of(slice.threads, unsettled);
  }

  double per_second(double ThreadEvidence::*amount) const {
    double total = 0;
    for (const auto& [tid, thread] : evidence.threads) total += thread.*amount;
    return ratio(total, evidence.seconds);
  }
  bool dozes() const {
    return !eventful && per_second(&ThreadEvidence::running) <= kDozingLoad &&
           per_second(&ThreadEvidence::voluntary) <= kDozingWakeups;
  }
};

// A verdict rests on two refreshes: one odd refresh does not move it, and a real change has moved
// it by the second. A refresh in which an idle process only dozed is not carried over.
struct Watched {
  size_t row = 0;                   // in the Overview
  std::unique_ptr<Stretch> judged;  // this refresh and the one before
  std::unique_ptr<Stretch> latest;  // this one alone, if there is one before
  bool carried_over = false;
  int since_exit = 0;
};

Stretch& made(std::unique_ptr<Stretch>& stretch) {
  if (!stretch) stretch = std::make_unique<Stretch>();
  return *stretch;
}

// Most processes on a machine run hardly or not at all. If the last report on such a one will do,
// this gives its start: that of the stretch if the report holds for that too, and else its own.
std::optional<double> start_if_kept(const Report& last, const Stretch& stretch, double began) {
  const double seconds = stretch.evidence.seconds;
  if (last.state != State::idle || !stretch.dozes()) return std::nullopt;
  const double start = began + stretch.evidence.start;
  if (stretch.per_second(&ThreadEvidence::running) == 0 &&
      stretch.per_second(&ThreadEvidence::voluntary) == 0 && last.cpu == 0) {
    const bool as_long = std::abs(seconds - last.seconds) <= kSameLength * seconds;
    return as_long ? std::optional(start) : std::nullopt;
  }
  // By the clock, so that a replay which begins anywhere soon judges at the same moments. Each
  // process has its own, which spreads the work.
  const auto period = [&](double time) {
    return std::floor((time + last.pid) / kSecondsBetweenDozingVerdicts);
  };
  const bool recent = period(start + seconds) == period(last.started + last.seconds);
  if (recent && ratio(last.cpu, last.seconds) <= kDozingLoad) return last.started;
  return std::nullopt;
}

// The whole machine in one refresh.
struct Totals {
  Evidence evidence;
  double switches = 0;
  double futex_calls = 0;

  void add(const Snapshot& snapshot) {
    accumulate(evidence, snapshot, {});
    const double scale = ratio(snapshot.seconds, snapshot.call_window);
    for (const ProcessSlice& slice : snapshot.processes) {
      evidence.samples += slice.samples.size();
      for (const ThreadSlice& row : slice.threads) switches += row.voluntary + row.involuntary;
      for (const CallTally& tally : slice.calls) {
        futex_calls += tally.call == Call::futex ? scale * tally.count : 0;
      }
    }
  }

  Overview overview(const TraceInfo& info) const {
    Overview overview{.host = info.host,
                      .time = info.started + evidence.start + evidence.seconds,
                      .seconds = evidence.seconds,
                      .cpus = info.cpus,
                      .switches_per_second = ratio(switches, evidence.seconds),
                      .overhead = overhead_of(evidence, info),
                      .lost = evidence.lost};
    if (evidence.seconds_with_calls > 0)
      overview.futex_per_second = futex_calls / evidence.seconds_with_calls;
    return overview;
  }
};

double time_lost(const ProcessView& view) {
  return ratio(view.report.impact.value_or(0) * view.report.active, view.report.seconds);
}

}  // namespace

struct Monitor::Impl {
  TraceInfo info;
  std::map<ProcessId, Watched> watched;
  Totals totals;
  Overview overview;

  void judge(Pid pid, Watched& one) {
    ProcessView& view = overview.processes[one.row];
    std::unique_ptr<Stretch> stretch = std::exchange(one.judged, std::move(one.latest));
    if (!stretch) {
      view.exited = true;  // its last verdict stands
      return;
    }
    if (const auto start = start_if_kept(view.report, *stretch, info.started)) {
      view.report.started = *start;
    } else {
      view.report = classify(stretch->evidence, info, pid);
    }
    view.history.push_back(view.report.level);
    if (view.history.size() > kHistory) view.history.erase(view.history.begin());

    if (view.report.state == State::idle && stretch->dozes()) {
      one.judged.reset();
    } else if (!one.carried_over && !view.exited) {
      one.judged = std::move(stretch);
    }
    one.carried_over = one.judged != nullptr;
  }

  void add(const Snapshot& snapshot, const ProcessSlice& slice) {
    const auto [entry, fresh] = watched.try_emplace({slice.pid, slice.born});
    Watched& one = entry->second;
    if (fresh) {
      one.row = overview.processes.size();
      overview.processes.emplace_back();
    }
    if (overview.processes[one.row].exited) return;
    made(one.judged).add(snapshot, slice);
    if (slice.exited) {
      one.latest.reset();
      overview.processes[one.row].exited = true;
      judge(slice.pid, one);
    } else if (one.carried_over) {
      made(one.latest).add(snapshot, slice);
    }
  }

  // Takes the rows out of the Overview, and leaves out those that exited a while ago.
  std::vector<ProcessView> ranked_rows() {
    std::vector<std::pair<std::pair<double, double>, Watched*>> ranked;
    for (auto entry = watched.begin(); entry != watched.end();) {
      Watched& one = entry->second;
      const ProcessView& view = overview.processes[one.row];
      if (view.exited && ++one.since_exit > kRefreshesShownAfterExit) {
        entry = watched.erase(entry);
        continue;
      }
      ranked.push_back({{time_lost(view), view.report.cpu}, &one});
      ++entry;
    }
    std::ranges::stable_sort(ranked, std::greater{}, [](const auto& one) { return one.first; });
    std::vector<ProcessView> rows;
    rows.reserve(ranked.size());
    for (const auto& [rank, one] : ranked) {
      rows.push_back(std::move(overview.processes[std::exchange(one->row, rows.size())]));
    }
    return rows;
  }
};

Monitor::Monitor(TraceInfo info) : impl_(std::make_unique<Impl>(Impl{std::move(info)})) {}

Monitor::~Monitor() = default;

void Monitor::add(const Snapshot& snapshot) {
  impl_->totals.add(snapshot);
  for (const ProcessSlice& slice : snapshot.processes) impl_->add(snapshot, slice);
}

const Overview& Monitor::refresh() {
  Impl& self = *impl_;
  // A refresh without a snapshot does not mean that every process has gone.
  if (self.totals.evidence.seconds > 0) {
    for (auto& [id, one] : self.watched) self.judge(id.first, one);
  }
  Overview next = std::exchange(self.totals, {}).overview(self.info);
  next.number = self.overview.number + 1;
  next.processes = self.ranked_rows();
  return self.overview = std::move(next);
}

}  // namespace conclevel
