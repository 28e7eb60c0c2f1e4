#include "src/analysis/timeline.h"

#include "src/analysis/graph/load.h"

namespace conclevel {
namespace {

constexpr size_t kMostSteps = 128;
constexpr size_t kMostRowNames = 256;
constexpr size_t kMostRows = 12;
constexpr std::string_view kOtherThreads = "other threads";

void add_split(TimeSplit& into, const TimeSplit& more) {
  for (size_t use = 0; use < kUses; ++use) into.seconds[use] += more.seconds[use];
}

double active_in(const Timeline::Row& row) {
  double active = 0;
  for (const TimeSplit& step : row.steps) active += step.active();
  return active;
}

}  // namespace

void TimelineLog::halve() {
  for (auto& [name, steps] : rows_) {
    steps.resize(ends_.size());
    for (size_t step = 0; step < ends_.size() / 2; ++step) {
      steps[step] = steps[2 * step];
      add_split(steps[step], steps[2 * step + 1]);
    }
    steps.resize(ends_.size() / 2);
  }
  for (size_t step = 0; step < ends_.size() / 2; ++step) ends_[step] = ends_[2 * step + 1];
  ends_.resize(ends_.size() / 2);
  stretches_per_step_ *= 2;
}

void TimelineLog::add(const Report& stretch) {
  if (in_last_step_ == 0) {
    if (ends_.size() == kMostSteps) halve();
    ends_.push_back(ends_.empty() ? 0 : ends_.back());
  }
  in_last_step_ = (in_last_step_ + 1) % stretches_per_step_;
  ends_.back() += stretch.seconds;
  for (const ThreadRow& thread : stretch.threads) {
    std::string name = name_without_numbers(thread.name);
    if (rows_.size() >= kMostRowNames && !rows_.contains(name)) name = kOtherThreads;
    std::vector<TimeSplit>& steps = rows_[name];
    steps.resize(ends_.size());
    add_split(steps.back(), thread.time);
  }
}

Timeline TimelineLog::timeline() const {
  Timeline timeline{ends_};
  for (const auto& [name, steps] : rows_)
    timeline.rows.emplace_back(Timeline::Row{name, steps}).steps.resize(ends_.size());
  std::ranges::stable_sort(timeline.rows, std::greater{}, active_in);
  for (; timeline.rows.size() > kMostRows; timeline.rows.pop_back()) {
    Timeline::Row& rest = timeline.rows[kMostRows - 1];
    rest.name = kOtherThreads;
    for (size_t step = 0; step < ends_.size(); ++step)
      add_split(rest.steps[step], timeline.rows.back().steps[step]);
  }
  return timeline;
}

}  // namespace conclevel
