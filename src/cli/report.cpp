#include <unistd.h>

#include "conclevel/trace/replay.h"
#include "src/cli/commands.h"
#include "src/cli/report_output.h"

namespace conclevel {

int execute(const ReportCommand& command) {
  refuse_to_overwrite(command.recording, command.report.output);
  ReportOutput output(command.report, STDOUT_FILENO);
  const bool gated = command.report.max_level.has_value();
  return output.write(report_on_recording(command.recording, command.pid, gated));
}

}  // namespace conclevel
