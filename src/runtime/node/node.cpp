#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

// JavaScript runs on one thread, the event loop. File calls, name look-ups and some cryptography go
// to libuv's pool of threads. Node exports its own and libuv's names.
Runtime node_runtime() {
  return {
      .name = "node",
      .files = {"node", "nodejs", "libnode.so*"},
      .waits = {{.role = Role::work,
                 .functions = {"*PlatformWorkerThread", "*TaskQueue*::BlockingPop"},
                 .between_workers = true},
                {.role = Role::work,
                 .functions = {"uv_cond_wait"},
                 .title = "libuv's thread pool",
                 .advice = "Each asynchronous file call goes to a thread of libuv's pool and back. "
                           "Make fewer and larger calls, cache what they return, or use the "
                           "synchronous form for calls that never block."}},
      .scheduler = Scheduler{.task_functions = {"node::SyncProcessRunner::*", "node::fs::*",
                                                "v8::internal::FutexEmulation::Wait*"},
                             .title = "Node's event loop",
                             .advice = "No other JavaScript runs during this call. Use its "
                                       "asynchronous form, or move it to a worker thread."},
      .pool = WorkerPool{.job_functions = {"uv__fs_work", "uv__queue_work", "uv__getaddrinfo_work",
                                           "uv__getnameinfo_work", "node::ThreadPoolWork::*"},
                         .idle_functions = {"worker"},
                         .title = "libuv's thread pool",
                         .advice = "File calls, dns.lookup, zlib and crypto share this pool, which "
                                   "has four threads unless UV_THREADPOOL_SIZE says otherwise. "
                                   "Raise that, at the price of a stack for each thread, or keep "
                                   "slow calls off the pool (dns.resolve does not use it)."},
      .blind_spot =
          "Waits between JavaScript tasks, as for a promise or a pool of connections, are out of "
          "sight: the event loop only looks idle."};
}

}  // namespace conclevel::runtime
