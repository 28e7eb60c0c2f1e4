#include "conclevel/trace/trace.h"

#include <algorithm>

#include "conclevel/analysis/analyzer.h"
#include "conclevel/system/console.h"
#include "conclevel/system/signals.h"
#include "conclevel/trace/user_profile.h"

namespace conclevel {

// A short trace needs as much evidence as a usual one, and does its harm only briefly.
double default_overhead(std::optional<double> seconds) {
  constexpr double kUsual = 0.01;
  constexpr double kMost = 0.02;
  return seconds ? std::clamp(kUsual * kUsualTraceSeconds / *seconds, kUsual, kMost) : kMost;
}

CaptureOptions capture_options(const TraceOptions& options, std::optional<double> seconds) {
  const LoadedProfile profile = load_user_profile();
  CaptureOptions result;
  result.exact = options.exact;
  result.overhead = options.overhead.value_or(default_overhead(seconds));
  result.debuginfod = options.debuginfod;
  result.verbose = options.verbose;
  result.costs = profile.costs;
  if (!profile.note.empty()) result.notes.push_back(profile.note);
  return result;
}

Report trace_to_report(Capture& capture, Recorder& recorder, const TraceLimits& limits) {
  Analyzer analyzer(capture.info());
  recorder.begin(capture.info());
  catch_suspend_signal();
  // A stop is noticed before or during a slice, never after one, so the last slice holds all that
  // happened up to it.
  bool stopping = false;
  const auto requested = [&] {
    stopping = stopping || limits.stop.requested();
    return stopping || suspend_requested();
  };
  do {
    requested();
    const Snapshot snapshot = capture.next(limits.seconds, {requested, limits.stop.wake_fd});
    recorder.append(snapshot);
    analyzer.add(snapshot);
    if (suspend_requested()) {
      capture.rest();
      if (limits.before_suspend) limits.before_suspend();
      suspend_self();
    }
  } while (!stopping && !capture.finished() && capture.elapsed() < limits.seconds);
  release_suspend_signal();
  capture.rest();
  recorder.finish();
  return analyzer.report();
}

bool report_recording_failure(const Recorder& recorder) {
  if (!recorder.failure().empty()) print_message(recorder.failure());
  return !recorder.failure().empty();
}

}  // namespace conclevel
