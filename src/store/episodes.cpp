#include "conclevel/store/episodes.h"

namespace conclevel {
namespace {

double refresh_end(const std::vector<Snapshot>& refresh) {
  return refresh.back().start + refresh.back().seconds;
}

}  // namespace

void EpisodeBuffer::append(const Snapshot& snapshot) {
  current_.push_back(snapshot);
}

void EpisodeBuffer::mark_refresh(bool in_episode) {
  if (current_.empty()) return;
  const double start = current_.front().start;
  if (in_episode && !was_hot_) ++episodes_;
  was_hot_ = in_episode;
  if (in_episode) last_hot_ = refresh_end(current_);

  while (!held_.empty() && refresh_end(held_.front()) <= start - margin_) held_.pop_front();
  held_.push_back(std::exchange(current_, {}));
  if (!in_episode && !(last_hot_ && start < *last_hot_ + margin_)) return;
  for (; !held_.empty(); held_.pop_front()) {
    for (const Snapshot& snapshot : held_.front()) writer_.append(snapshot);
    writer_.mark_refresh();
  }
}

}  // namespace conclevel
