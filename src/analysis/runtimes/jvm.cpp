#include "src/analysis/runtimes/runtimes.h"

namespace conclevel {

// HotSpot parks each thread on a condition variable of its own, for locks and idleness alike, so
// only the stack tells them apart. Java frames have names only with a perf map.
Runtime jvm_runtime() {
  return {.name = "jvm",
          .locks = {{.functions = {"ObjectMonitor::enter", "ObjectMonitor::EnterI",
                                   "ReentrantLock.lock", "ReentrantLock$Sync.lock"}}},
          .idle_functions = {"ThreadPoolExecutor.getTask", "ForkJoinPool.awaitWork"},
          .note =
              "A JVM parks each thread on a word of its own, so its locks are known by the code "
              "that waits and not by an address."};
}

}  // namespace conclevel
