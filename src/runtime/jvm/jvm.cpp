#include "src/runtime/jvm/activities.h"
#include "src/runtime/jvm/jvm_reader.h"
#include "src/runtime/runtimes.h"

namespace conclevel::runtime {
namespace {

std::vector<KnownWait> java_waits() {
  return {
      {.role = Role::work, .functions = jvm::idle_methods()},
      // The VM's own threads, and the launcher's, which waits for the VM to end.
      {.role = Role::work,
       .functions = {"WorkerThread::run", "GangWorker::loop", "GangWorker::run",
                     "GCTaskThread::run", "ConcurrentGCThread::run", "VMThread::loop",
                     "VMThread::run", "WatcherThread::run", "AsyncLogWriter::run",
                     "JfrThreadSampler::run", "CompileQueue::get",
                     "ServiceThread::service_thread_entry",
                     "NotificationThread::notification_thread_entry",
                     "MonitorDeflationThread::monitor_deflation_thread_entry",
                     "NMethodSweeper::sweeper_loop", "signal_thread_entry", "Threads::destroy_vm",
                     "JLI_Launch"},
       .between_workers = true},
      {.role = Role::pool,
       .functions = {"com.zaxxer.hikari.util.ConcurrentBag.borrow"},
       .title = "HikariCP's connection pool",
       .advice = "Threads queue for a database connection. Hold each one for less time: close it "
                 "before any call to another service, and keep transactions short. If the database "
                 "has room to spare, raise maximumPoolSize."},
      {.role = Role::pool,
       .functions = {"org.apache.commons.pool*.borrowObject"},
       .title = "a Commons Pool (as in DBCP and Jedis)",
       .advice = "Threads queue to borrow from the pool. Give each object back sooner, or raise "
                 "maxTotal, which is 8 unless it is set."},
      {.role = Role::pool,
       .functions = {"org.apache.http.pool.AbstractConnPool.getPoolEntryBlocking",
                     "org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager$*.get"},
       .title = "Apache HttpClient's connection pool",
       .advice = "Threads queue for an HTTP connection. Close every response, and raise the limit "
                 "for each host (setDefaultMaxPerRoute, which is only 2 or 5 unless it is set) and "
                 "the total (setMaxTotal).",
       .single = true},
      {.role = Role::pool,
       .functions = {"org.apache.tomcat.jdbc.pool.ConnectionPool.borrowConnection",
                     "com.alibaba.druid.pool.DruidDataSource.takeLast",
                     "com.alibaba.druid.pool.DruidDataSource.pollLast",
                     "com.mchange.v2.resourcepool.BasicResourcePool.awaitAvailable",
                     "io.agroal.pool.ConnectionPool.waitAvailableHandler"},
       .title = "the JDBC connection pool",
       .advice = "Threads queue for a database connection. Hold each one for less time, or, if the "
                 "database has room to spare, make the pool larger (maxActive in Tomcat JDBC and "
                 "Druid, maxPoolSize in c3p0, max-size in Agroal)."},
      {.functions = {"ch.qos.logback.core.OutputStreamAppender.*",
                     "org.apache.log4j.Category.callAppenders",
                     "org.apache.logging.log4j.core.appender.OutputStreamManager.*"},
       .advice = "Threads queue to write to the log. Log less on this path, or use an asynchronous "
                 "appender, which may drop or delay lines when it falls behind."},
      // For a VM that cannot be read; the last two need a perf map.
      {.functions = {"ObjectMonitor::enter*", "ObjectMonitor::EnterI", "*ReentrantLock.lock",
                     "*ReentrantLock$Sync.lock"}}};
}

}  // namespace

// HotSpot parks each thread on a condition variable of its own, for locks and idleness alike.
Runtime jvm_runtime() {
  return {.name = "jvm",
          .files = {"libjvm.*"},
          .waits = java_waits(),
          .scheduler =
              Scheduler{.task_functions = {"io.netty.channel.nio.*.processSelectedKey",
                                           "io.netty.channel.epoll.*.processReady",
                                           "io.netty.util.concurrent.SingleThreadEventExecutor."
                                           "runAllTasks*"},
                        .title = "a Netty event loop",
                        .advice = "A handler blocks the event loop, and with it every other "
                                  "connection of that loop. Make the call asynchronous, or hand it "
                                  "to an executor of its own (in Reactor, subscribeOn("
                                  "Schedulers.boundedElastic()); in Vert.x, executeBlocking)."},
          .blind_spot =
              "Java's threads could not be read, so its locks are known by the code that "
              "waits and not by their class.",
          .open_reader = jvm::open_reader};
}

}  // namespace conclevel::runtime
