#pragma once

#include <deque>
#include <vector>

#include "conclevel/store/recording.h"

namespace conclevel {

// For `top --when-level N`: passes on only the refreshes of each episode, and those within `margin`
// seconds before and after it. The gaps show in Snapshot::start.
class EpisodeBuffer {
 public:
  explicit EpisodeBuffer(RecordingWriter& writer, double margin = 5)
      : writer_(writer), margin_(margin) {}

  void append(const Snapshot& snapshot);
  // Ends a refresh. `in_episode`: some process was at or above the level in it.
  void mark_refresh(bool in_episode);
  Count episodes() const { return episodes_; }

 private:
  using Refresh = std::vector<Snapshot>;

  RecordingWriter& writer_;
  double margin_;
  Refresh current_;
  std::deque<Refresh> held_;
  std::optional<double> last_hot_;  // when the latest refresh of an episode ended
  bool was_hot_ = false;
  Count episodes_ = 0;
};

}  // namespace conclevel
