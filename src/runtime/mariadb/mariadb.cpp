#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

// A transaction waits for a row on a condition variable of its own, with a timeout. A stripped
// server exports the storage engines' interface, but not InnoDB's own functions.
Runtime mariadb_runtime() {
  return {
      .name = "mariadb",
      .files = {"mariadbd", "mysqld"},
      .application = true,
      .is_library = [](const Frame& frame) { return frame.function.empty(); },
      .waits = {{.functions = {"lock_wait", "lock_wait_suspend_thread", "handler::ha_*"},
                 .title = "an InnoDB row lock",
                 .advice = "Transactions queue for the same rows. Commit sooner, with no other "
                           "work between the statements, or spread the updates over more rows. "
                           "SHOW ENGINE INNODB STATUS says which.",
                 .through = {"*pthread_cond_timedwait*"}},
                {.functions = {"MDL_wait::timed_wait"},
                 .title = "a metadata lock",
                 .advice = "A LOCK TABLES, a GET_LOCK, a schema change or a long transaction holds "
                           "it. SHOW PROCESSLIST says which."},
                {.role = Role::work,
                 .functions = {"tpool::thread_pool_generic::wait_for_tasks", "Thread_cache::park"},
                 .between_workers = true}}};
}

}  // namespace conclevel::runtime
