#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

// A backend waits for a row or table lock on its latch, an epoll set that the holder wakes with a
// signal, and for a lightweight lock on a semaphore of its own. The server exports these names even
// when it is stripped.
Runtime postgres_runtime() {
  return {.name = "postgres",
          .files = {"postgres", "postmaster"},
          .application = true,
          // Every wait goes through these, so their callers say what it is for.
          .is_library =
              [](const Frame& frame) {
                return frame.function.empty() ||
                       matches({"WaitEventSetWait", "WaitLatch*", "ProcSleep", "LockAcquire*"},
                               frame.function);
              },
          .waits = {{.functions = {"ProcSleep"},
                     .title = "a PostgreSQL row or table lock",
                     .advice = "Transactions queue for the same rows. Spread the updates over more "
                               "rows, batch them, or commit sooner; pg_locks shows which."},
                    {.functions = {"LWLockAcquire*"},
                     .title = "a PostgreSQL lightweight lock",
                     .advice = "The wait_event column of pg_stat_activity names the lock."}}};
}

}  // namespace conclevel::runtime
