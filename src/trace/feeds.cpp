#include "conclevel/trace/feeds.h"

#include <algorithm>

namespace conclevel {
namespace {

// A Monitor remembers fewer refreshes than this, so one that starts this far ahead of a position
// gives the same Overview as one that has seen everything.
constexpr size_t kReplayWarmUp = 64;
// Going back also analyses this many earlier refreshes, so that the next steps back are free.
constexpr size_t kReplayLookBack = 64;
// Bounds the cache: a row with its findings and threads takes a few KB.
constexpr size_t kReplayCachedRows = 10'000;

}  // namespace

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
  bool stopping = false;
  const auto requested = [&] { return stopping = stopping || interrupted(); };
  const double due = refresh_began_ + interval_;
  while (capture_.elapsed() < due && !capture_.finished()) {
    if (stopping) return std::nullopt;
    const Snapshot snapshot = capture_.next(due, {requested, wake_fd});
    recorder_.append(snapshot);
    monitor_.add(snapshot);
  }
  // A little lateness is made up for, so that refreshes do not drift; a long stop is not.
  const double late = capture_.elapsed() - due;
  refresh_began_ = late < interval_ / 4 ? due : capture_.elapsed();
  Overview overview = monitor_.refresh();
  recorder_.mark_refresh(overview);
  return overview;
}

ReplayFeed::ReplayFeed(std::string path, double interval, std::vector<Pid> pids)
    : path_(std::move(path)), interval_(interval), pids_(std::move(pids)) {
  require_rereadable(path_);
  RefreshReader counter(path_, interval_);
  while (counter.skip()) ++count_;
  note_ = counter.note();
  if (count_ == 0) throw empty_recording_error(path_, note_);
}

void ReplayFeed::remember(size_t position, Overview overview) {
  keep_processes(overview, pids_);
  recent_rows_ += overview.processes.size() + 1;
  recent_.emplace(position, std::move(overview));
  while (recent_.size() > 1 && recent_rows_ > kReplayCachedRows) {
    recent_rows_ -= recent_.begin()->second.processes.size() + 1;
    recent_.erase(recent_.begin());
  }
}

Overview ReplayFeed::seek(size_t position) {
  position = std::min(position, count_ - 1);
  if (const auto found = recent_.find(position); found != recent_.end()) return found->second;

  const size_t keep_from = position - std::min(position, kReplayLookBack);
  const size_t analyse_from = keep_from - std::min(keep_from, kReplayWarmUp);
  if (!reader_ || position < reader_->position()) {
    reader_ = std::make_unique<RefreshReader>(path_, interval_);
  }
  if (reader_->position() == 0 || reader_->position() < keep_from) {
    recent_.clear();
    recent_rows_ = 0;
  }
  while (reader_->position() < analyse_from && reader_->skip()) continue;
  while (reader_->position() <= position) {
    const size_t at = reader_->position();
    auto overview = reader_->next();
    if (!overview) throw Error(path_ + " changed while it was being replayed; open it again");
    if (at >= keep_from) remember(at, std::move(*overview));
  }
  return recent_.at(position);
}

void keep_processes(Overview& overview, const std::vector<Pid>& pids) {
  if (pids.empty()) return;
  std::erase_if(overview.processes, [&](const ProcessView& process) {
    return std::count(pids.begin(), pids.end(), process.report.pid) == 0;
  });
}

}  // namespace conclevel
