#include "conclevel/view/diff.h"

#include <unistd.h>

#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/replay.h"

namespace conclevel {

int execute(const DiffCommand& command) {
  const Report before = report_on_recording(command.before, std::nullopt);
  const Report after = report_on_recording(command.after, std::nullopt);
  print_output(command.json ? diff_json(before, after)
                            : diff_text(before, after, style_for(STDOUT_FILENO)));
  return kExitDone;
}

}  // namespace conclevel
