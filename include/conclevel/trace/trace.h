#pragma once

#include "conclevel/capture/capture.h"
#include "conclevel/model/report.h"
#include "conclevel/trace/options.h"
#include "conclevel/trace/recorder.h"

// What the commands that trace have in common.
namespace conclevel {

// The budget for a trace of this length, or of unknown length, unless the user gives one.
double default_overhead(std::optional<double> seconds);
// With the user's profile, and nothing to trace yet.
CaptureOptions capture_options(const TraceOptions& options, std::optional<double> seconds);

struct TraceLimits {
  double seconds = 0;
  Capture::Interrupt stop;
  std::function<void()> before_suspend;  // may be empty
};

// Traces until a limit is reached or nothing is left to trace, and closes the recording.
Report trace_to_report(Capture& capture, Recorder& recorder, const TraceLimits& limits);

// Says so and returns true if the recording ended early.
bool report_recording_failure(const Recorder& recorder);

}  // namespace conclevel
