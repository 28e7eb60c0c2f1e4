#include <unistd.h>

#include "conclevel/trace/replay.h"
#include "src/cli/commands.h"
#include "src/cli/report_output.h"

namespace conclevel {

int execute(const DiffCommand& command) {
  refuse_to_overwrite(command.before, command.report.output);
  refuse_to_overwrite(command.after, command.report.output);
  ReportOutput output(command.report, STDOUT_FILENO);
  const Report before = report_on_recording(command.before, std::nullopt);
  const Report after = report_on_recording(command.after, std::nullopt);
  return output.write_diff({before, after, command.throughputs});
}

}  // namespace conclevel
