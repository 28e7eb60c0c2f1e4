#include "conclevel/trace/replay_feed.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "conclevel/trace/replay.h"

namespace conclevel {
namespace {

// A Monitor remembers fewer refreshes than this, so one that starts this far ahead of a position
// gives the same Overview as one that has seen everything.
constexpr size_t kReplayWarmUp = 64;
// A verdict rests on its own refresh and the one before. The rest only fill in the history.
constexpr size_t kReplayLeastWarmUp = 1;
// Going back also analyses this many earlier refreshes, so that the next steps back are free.
constexpr size_t kReplayLookBack = 64;
// What a seek may expand for the sake of those two. `make bench-replay` shows what it costs.
constexpr size_t kReplayBytesPerSeek = 4 << 20;
// Bounds the cache: a row with its findings and threads takes a few KB.
constexpr size_t kReplayCachedRows = 10'000;

const std::string& rereadable(const std::string& path) {
  require_rereadable(path);
  return path;
}

}  // namespace

ReplayFeed::ReplayFeed(const std::string& path, double interval, std::vector<Pid> pids)
    : path_(path), reader_(rereadable(path)), pids_(std::move(pids)) {
  const std::vector<EntryPlace> entries = reader_.index();
  note_ = reader_.note();
  if (reader_.info().combined) {
    cut_by_time(entries, interval);
  } else {
    cut_at_marks(entries);
  }
  if (refreshes_.empty()) throw empty_recording_error(path_, note_);
}

void ReplayFeed::cut_at_marks(const std::vector<EntryPlace>& entries) {
  Refresh open;
  for (const EntryPlace& entry : entries) {
    if (!entry.refresh_mark) {
      open.push_back(entry);
    } else if (!open.empty()) {
      refreshes_.push_back(std::exchange(open, {}));
    }
  }
  // `top` never showed the refresh that it was stopped in, so that is kept only as a last resort.
  if (refreshes_.empty() && !open.empty()) refreshes_.push_back(open);
}

// The length of a snapshot is known only by expanding it, so their mean length has to do.
void ReplayFeed::cut_by_time(std::vector<EntryPlace> entries, double interval) {
  std::erase_if(entries, [](const EntryPlace& entry) { return entry.refresh_mark; });
  if (entries.empty()) return;
  const Snapshot last = read(entries.back());
  const auto count = static_cast<double>(entries.size());
  const double fit = interval * count / std::max(last.start + last.seconds, 1e-9);
  const auto each = static_cast<size_t>(std::clamp(std::round(fit), 1.0, count));
  for (size_t i = 0; i < entries.size(); ++i) {
    if (i % each == 0) refreshes_.emplace_back();
    refreshes_.back().push_back(entries[i]);
  }
}

Snapshot ReplayFeed::read(const EntryPlace& place) {
  reader_.seek(place);
  auto entry = reader_.next();
  if (auto* snapshot = entry ? std::get_if<Snapshot>(&*entry) : nullptr)
    return std::move(*snapshot);
  throw Error(
      fmt::format("{} is damaged at record {}, or has changed since it was opened; top -b --replay "
                  "reads it up to there",
                  path_, place.record));
}

size_t ReplayFeed::affordable_before(size_t position) const {
  size_t bytes = 0;
  size_t before = 0;
  for (; before < std::min(position, kReplayWarmUp + kReplayLookBack); ++before) {
    for (const EntryPlace& snapshot : refreshes_[position - before - 1])
      bytes += snapshot.expanded_bytes;
    if (bytes > kReplayBytesPerSeek && before >= kReplayLeastWarmUp) break;
  }
  return before;
}

void ReplayFeed::remember(size_t position, Overview overview) {
  overview.number = position + 1;
  keep_processes(overview, pids_);
  recent_rows_ += overview.processes.size() + 1;
  recent_.emplace(position, std::move(overview));
  while (recent_.size() > 1 && recent_rows_ > kReplayCachedRows) {
    recent_rows_ -= recent_.begin()->second.processes.size() + 1;
    recent_.erase(recent_.begin());
  }
}

Overview ReplayFeed::seek(size_t position) {
  position = std::min(position, count() - 1);
  if (const auto found = recent_.find(position); found != recent_.end()) return found->second;

  const size_t start = position - affordable_before(position);
  size_t keep_from = next_;
  if (!monitor_ || next_ < start || next_ > position) {
    monitor_.emplace(per_process(reader_.info()));
    next_ = start;
    keep_from = start == 0 ? 0 : std::min(position, start + kReplayWarmUp);
    recent_.clear();
    recent_rows_ = 0;
  }
  for (; next_ <= position; ++next_) {
    for (const EntryPlace& place : refreshes_[next_]) monitor_->add(read(place));
    const Overview& overview = monitor_->refresh();
    if (next_ >= keep_from) remember(next_, overview);
  }
  return recent_.at(position);
}

}  // namespace conclevel
