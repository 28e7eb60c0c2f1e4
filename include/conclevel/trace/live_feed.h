#pragma once

#include "conclevel/analysis/analyzer.h"
#include "conclevel/capture/capture.h"
#include "conclevel/trace/recorder.h"
#include "conclevel/tui/tui.h"

namespace conclevel {

// The refreshes of `top`, from a running trace.
class LiveFeed : public Feed {
 public:
  // With one process in `options`, that one is always in focus.
  LiveFeed(const CaptureOptions& options, Recorder& recorder, double interval);

  std::optional<Overview> advance(const std::function<bool()>& interrupted, int wake_fd) override;
  // The same without a copy: null if it was interrupted, and good until the next call.
  const Overview* next(const std::function<bool()>& interrupted, int wake_fd);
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

}  // namespace conclevel
