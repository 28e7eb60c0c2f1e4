#include "conclevel/calibrate/calibrate.h"

#include <unistd.h>

#include "conclevel/system/console.h"
#include "src/cli/commands.h"

namespace conclevel {

int execute(const CalibrateCommand& command) {
  const calibration::Summary summary = calibration::calibrate(command.options);
  print_output(command.json ? calibration::summary_json(summary)
                            : calibration::summary_text(summary, style_for(STDOUT_FILENO)));
  return summary.failures() == 0 && !summary.save_failed ? kExitDone : kExitFailed;
}

}  // namespace conclevel
