#pragma once

#include <map>
#include <optional>

#include "conclevel/analysis/analyzer.h"
#include "conclevel/store/recording.h"
#include "conclevel/tui/tui.h"

namespace conclevel {

// A recording of any length, for `top --replay`. Only the refreshes around a position are expanded
// and analysed, so the time that a seek takes does not depend on where it goes.
class ReplayFeed : public Feed {
 public:
  // Shows only `pids`, if there are any. A recording of attach or run has no refreshes, and is cut
  // into ones of about `interval` seconds. Throws Error for a recording without a snapshot.
  ReplayFeed(const std::string& path, double interval, std::vector<Pid> pids);

  size_t count() const override { return refreshes_.size(); }
  Overview seek(size_t position) override;
  const std::string& note() const { return note_; }

 private:
  using Refresh = std::vector<EntryPlace>;  // its snapshots

  void cut_at_marks(const std::vector<EntryPlace>& entries);
  void cut_by_time(std::vector<EntryPlace> entries, double interval);
  Snapshot read(const EntryPlace& place);
  size_t affordable_before(size_t position) const;
  void remember(size_t position, Overview overview);

  std::string path_;
  RecordingReader reader_;
  std::vector<Pid> pids_;
  std::vector<Refresh> refreshes_;
  std::string note_;
  std::optional<Monitor> monitor_;
  size_t next_ = 0;                    // the refresh that the monitor is ready for
  std::map<size_t, Overview> recent_;  // consecutive, up to that one
  size_t recent_rows_ = 0;
};

}  // namespace conclevel
