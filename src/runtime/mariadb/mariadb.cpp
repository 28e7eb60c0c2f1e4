#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

// A transaction waits for a row on a condition variable of its own. The server exports these names
// even when it is stripped; MySQL's are the second.
Runtime mariadb_runtime() {
  return {
      .name = "mariadb",
      .files = {"mariadbd", "mysqld"},
      .application = true,
      .waits = {{.functions = {"lock_wait", "lock_wait_suspend_thread"},
                 .title = "an InnoDB row lock",
                 .advice = "Transactions queue for the same rows. Commit sooner, with no other "
                           "work between the statements, or spread the updates over more rows. "
                           "SHOW ENGINE INNODB STATUS says which."},
                {.functions = {"MDL_wait::timed_wait"},
                 .title = "a table or metadata lock",
                 .advice = "A LOCK TABLES, a schema change or a long transaction holds the table. "
                           "SHOW PROCESSLIST says which."},
                {.role = Role::work,
                 .functions = {"tpool::thread_pool_generic::wait_for_tasks", "Thread_cache::park"},
                 .between_workers = true}}};
}

}  // namespace conclevel::runtime
