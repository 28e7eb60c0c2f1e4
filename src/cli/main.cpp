#include <exception>
#include <new>

#include "conclevel/base/error.h"
#include "conclevel/system/console.h"
#include "conclevel/system/signals.h"
#include "src/cli/commands.h"

namespace conclevel {

int execute(const PrintCommand& command) {
  print_output(command.text);
  return kExitDone;
}

}  // namespace conclevel

int main(int argc, char** argv) {
  using namespace conclevel;
  try {
    reserve_standard_streams();
    survive_failed_writes();
    const Command command = parse_arguments({argv + (argc > 0 ? 1 : 0), argv + argc});
    return std::visit([](const auto& chosen) { return execute(chosen); }, command);
  } catch (const UsageError& error) {
    print_message(error.what());
    return kExitUsage;
  } catch (const std::bad_alloc&) {
    print_message("out of memory; trace fewer processes, or raise the limit");
  } catch (const std::exception& error) {
    print_message(error.what());
  }
  return kExitFailed;
}
