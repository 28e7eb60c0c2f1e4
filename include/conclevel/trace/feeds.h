#pragma once

#include <map>
#include <memory>

#include "conclevel/analysis/analyzer.h"
#include "conclevel/capture/capture.h"
#include "conclevel/trace/recorder.h"
#include "conclevel/trace/replay.h"
#include "conclevel/tui/tui.h"

// Where `top` gets its refreshes.
namespace conclevel {

class LiveFeed : public Feed {
 public:
  // With one process in `options`, that one is always in focus.
  LiveFeed(const CaptureOptions& options, Recorder& recorder, double interval);

  std::optional<Overview> advance(const std::function<bool()>& interrupted, int wake_fd) override;
  bool finished() const override { return capture_.finished(); }
  void set_interval(double seconds) override { interval_ = seconds; }
  void focus(Pid pid) override { capture_.focus(pid != 0 ? pid : only_); }
  void rest() override { capture_.rest(); }
  const std::vector<std::string>& notes() const { return capture_.info().notes; }

 private:
  Capture capture_;
  Monitor monitor_;
  Recorder& recorder_;
  double interval_;
  Pid only_;
  double refresh_began_ = 0;
};

// A recording of any length, in bounded memory: it is read again to go far back.
class ReplayFeed : public Feed {
 public:
  // Shows only `pids`, if there are any. Throws Error for a recording without a refresh.
  ReplayFeed(std::string path, double interval, std::vector<Pid> pids);

  size_t count() const override { return count_; }
  Overview seek(size_t position) override;
  const std::string& note() const { return note_; }

 private:
  void remember(size_t position, Overview overview);

  std::string path_;
  double interval_;
  std::vector<Pid> pids_;
  size_t count_ = 0;
  std::string note_;
  std::unique_ptr<RefreshReader> reader_;
  std::map<size_t, Overview> recent_;  // consecutive, up to the reader's position
  size_t recent_rows_ = 0;
};

// Drops the processes that are not in `pids`, unless that is empty.
void keep_processes(Overview& overview, const std::vector<Pid>& pids);

}  // namespace conclevel
