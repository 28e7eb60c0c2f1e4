#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

// HotSpot parks each thread on a condition variable of its own, for locks and idleness alike.
Runtime jvm_runtime() {
  return {.name = "jvm",
          .files = {"libjvm.*"},
          .waits = {{.role = Role::work,
                     .functions = {"*ThreadPoolExecutor.getTask", "*ForkJoinPool.awaitWork"}},
                    {.functions = {"ObjectMonitor::enter", "ObjectMonitor::EnterI",
                                   "*ReentrantLock.lock", "*ReentrantLock$Sync.lock"}}},
          .blind_spot =
              "Java's threads could not be read, so its locks are known by the code that "
              "waits and not by their class."};
}

}  // namespace conclevel::runtime
