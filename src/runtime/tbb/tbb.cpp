#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

// An idle worker sleeps on a semaphore of its own, which expects 2 as a contended mutex does.
Runtime tbb_runtime() {
  return {.name = "tbb",
          .files = {"libtbb.so*"},
          .waits = {{.functions = {"tbb::*::wait_on_address"}},
                    {.role = Role::work, .between_workers = true, .modules = {"libtbb.so*"}}}};
}

}  // namespace conclevel::runtime
