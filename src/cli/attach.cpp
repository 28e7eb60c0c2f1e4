#include <fmt/format.h>
#include <unistd.h>

#include "conclevel/base/clock.h"
#include "conclevel/system/console.h"
#include "conclevel/system/signals.h"
#include "conclevel/trace/choose.h"
#include "conclevel/trace/trace.h"
#include "src/cli/commands.h"
#include "src/cli/report_output.h"

namespace conclevel {
namespace {

Report trace_with_progress(const AttachCommand& command, Capture& capture, Recorder& recorder) {
  const std::string subject =
      capture.info().pid != 0 ? fmt::format("process {}", capture.info().pid) : "the cgroup";
  const double began = monotonic_now();
  ProgressLine progress;
  const auto show_and_ask = [&] {
    if (!progress.visible()) return stop_requested();
    const double elapsed = std::min(monotonic_now() - began, command.seconds);
    progress.show(elapsed / command.seconds,
                  fmt::format("tracing {}, {:.1f} of {:g} s; Ctrl-C ends early", subject, elapsed,
                              command.seconds));
    return stop_requested();
  };
  return trace_to_report(capture, recorder,
                         {command.seconds, {show_and_ask}, [&] { progress.clear(); }});
}

}  // namespace

int execute(const AttachCommand& command) {
  CaptureOptions options = capture_options(command.trace, command.seconds);
  add_targets(options, command.targets);

  Recorder recorder(command.trace);
  recorder.refuse_same_file(command.report.output);
  ReportOutput output(command.report, STDOUT_FILENO);

  catch_stop_signals();
  Capture capture(options);
  const int status = output.write(trace_with_progress(command, capture, recorder));
  return report_recording_failure(recorder) ? kExitFailed : status;
}

}  // namespace conclevel
