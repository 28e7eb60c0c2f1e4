#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

Runtime musl_runtime() {
  return {.name = "musl",
          .files = {"ld-musl-*", "libc.musl-*"},
          .detect = [](Target& target) { return program_defines(target, "__init_tp"); },
          .waits = {{.role = Role::work, .functions = {"*pthread_*join*"}},
                    {.role = Role::barrier, .functions = {"pthread_barrier_wait"}},
                    {.functions = {"*pthread_mutex_*", "*pthread_rwlock_*"}}}};
}

}  // namespace conclevel::runtime
