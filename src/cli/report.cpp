#include <unistd.h>

#include "src/cli/commands.h"
#include "src/cli/delivery.h"
#include "src/cli/replay.h"

namespace conclevel {

int execute(const ReportCommand& command) {
  refuse_to_overwrite(command.recording, command.report.output);
  Delivery delivery(command.report, STDOUT_FILENO);
  return delivery.deliver(report_on_recording(command.recording, command.pid));
}

}  // namespace conclevel
