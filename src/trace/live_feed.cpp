#include "conclevel/trace/live_feed.h"

namespace conclevel {

LiveFeed::LiveFeed(const CaptureOptions& options, Recorder& recorder, double interval)
    : capture_(options),
      monitor_(capture_.info()),
      recorder_(recorder),
      interval_(interval),
      only_(options.pids.size() == 1 && options.cgroup.empty() ? options.pids[0] : 0) {
  capture_.focus(only_);
  recorder_.begin(capture_.info());
}

std::optional<Overview> LiveFeed::advance(const std::function<bool()>& interrupted, int wake_fd) {
  const Overview* overview = next(interrupted, wake_fd);
  return overview != nullptr ? std::optional(*overview) : std::nullopt;
}

const Overview* LiveFeed::next(const std::function<bool()>& interrupted, int wake_fd) {
  bool stopping = false;
  const auto requested = [&] { return stopping = stopping || interrupted(); };
  const double due = refresh_began_ + interval_;
  while (capture_.elapsed() < due && !capture_.finished()) {
    if (stopping) return nullptr;
    const Snapshot snapshot = capture_.next(due, {requested, wake_fd});
    recorder_.append(snapshot);
    monitor_.add(snapshot);
  }
  // A little lateness is made up for, so that refreshes do not drift; a long stop is not.
  const double late = capture_.elapsed() - due;
  refresh_began_ = late < interval_ / 4 ? due : capture_.elapsed();
  const Overview& overview = monitor_.refresh();
  recorder_.mark_refresh(overview);
  return &overview;
}

}  // namespace conclevel
