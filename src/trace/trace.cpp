#include "conclevel/trace/trace.h"

#include "conclevel/analysis/analyzer.h"
#include "conclevel/system/console.h"
#include "conclevel/system/signals.h"
#include "conclevel/trace/user_profile.h"

namespace conclevel {

CaptureOptions capture_options(const TraceOptions& options) {
  const LoadedProfile profile = load_user_profile();
  CaptureOptions result;
  result.exact = options.exact;
  result.overhead = options.overhead;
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
