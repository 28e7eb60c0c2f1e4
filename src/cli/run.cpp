#include <fmt/format.h>
#include <unistd.h>

#include "conclevel/system/console.h"
#include "conclevel/system/signals.h"
#include "conclevel/system/subprocess.h"
#include "conclevel/trace/trace.h"
#include "src/cli/commands.h"
#include "src/cli/report_output.h"

namespace conclevel {
namespace {

constexpr double kUntilTheEnd = 1e9;  // seconds

Report trace_command(const RunCommand& command, Subprocess& child, Recorder& recorder) {
  CaptureOptions options = capture_options(command.trace, command.seconds);
  options.pids = {child.pid()};
  options.children = true;
  options.from_exec = true;
  Capture capture(options);
  child.release();
  // What the command leaves running in the background does not keep the trace going.
  const Capture::Interrupt ended{[&] { return child.ended(); }, child.ended_fd()};
  return trace_to_report(capture, recorder, {command.seconds.value_or(kUntilTheEnd), ended});
}

}  // namespace

int execute(const RunCommand& command) {
  Recorder recorder(command.trace);
  recorder.refuse_same_file(command.report.output);
  ReportOutput output(command.report, STDERR_FILENO);

  // Forked before any handler is installed or limit raised, so it inherits what we were given.
  Subprocess child(command.argv, {.as_root = command.as_root});
  const SignalRelay relay(child.pid());
  int status = output.write(trace_command(command, child, recorder));
  if (report_recording_failure(recorder)) status = kExitFailed;

  const int command_status = child.wait();
  if (command_status == 0) return status;
  if (!command.report.max_level) return command_status;
  // Passing it on could give a 3, which a gate would take for a verdict.
  print_message(fmt::format("{} failed with status {}; run it alone to see why",
                            command.argv.front(), command_status));
  return kExitFailed;
}

}  // namespace conclevel
