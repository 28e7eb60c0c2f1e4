#include "src/analysis/runtimes/runtimes.h"

namespace conclevel {

// A goroutine that waits is parked by the runtime, and its thread runs another. So a sync.Mutex has
// no futex, and shows only in the samples of its atomics.
Runtime go_runtime() {
  return {.name = "go",
          .locks = {{.functions = {"sync.(*Mutex)", "sync.(*RWMutex)", "runtime.lock2"}}},
          .idle_functions = {"runtime.notesleep", "runtime.notetsleep"},
          .note =
              "Waits between goroutines are invisible to the kernel: only their CPU time shows "
              "here. Go's own mutex and block profiles measure the waiting."};
}

}  // namespace conclevel
