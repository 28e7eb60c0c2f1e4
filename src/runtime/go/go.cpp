#include <algorithm>

#include "src/runtime/go/library.h"
#include "src/runtime/go/parking.h"
#include "src/runtime/go/reader.h"
#include "src/runtime/runtimes.h"

namespace conclevel::runtime {
namespace {

bool is_go_program(Target& target) {
  return std::ranges::any_of(target.files(), [&](const LoadedFile& file) {
    return file.program &&
           (target.section(file, ".go.buildinfo") || target.section(file, ".gopclntab"));
  });
}

std::vector<KnownWait> go_waits() {
  return {
      {.functions = {"math/rand.(*lockedSource).*"},
       .title = "math/rand's global lock",
       .advice = "After rand.Seed, every call of math/rand's own functions takes one mutex. Give "
                 "each goroutine a rand.New of its own, or use math/rand/v2.",
       .single = true},
      {.functions = {"log.(*Logger).*utput", "log/slog.(*commonHandler).handle"},
       .title = "a logger's lock",
       .advice = "A logger holds its mutex while it writes each line. Log less, or give it a "
                 "buffered writer."},
      {.functions = {"sync.(*Once).doSlow"},
       .title = "a sync.Once",
       .advice = "Every caller waits until the first has finished. Do that work before serving."},
      {.functions = {"sync.(*Map).*", "internal/sync.(*HashTrieMap*"},
       .title = "a sync.Map's lock",
       .advice = "A sync.Map takes a mutex to add or delete a key. Shard the map, or write to it "
                 "less often."},
      {.functions = {"context.(*cancelCtx).*", "context.removeChild", "context.propagateCancel"},
       .title = "a shared context's lock",
       .advice = "Deriving or cancelling a context locks its parent. Give each worker a child of "
                 "the shared context, and derive from that."},
      {.functions = {"sync.(*RWMutex)*"},
       .advice = "Once a writer waits for an RWMutex, new readers wait too. Keep both kinds of "
                 "section short, or publish a new copy through an atomic.Pointer."},
      {.functions = {"sync.(*Mutex)*", "internal/sync.(*Mutex)*"}},
      {.role = Role::pool,
       .functions = {"database/sql.(*DB).conn"},
       .title = "database/sql's connection pool",
       .advice = "Every connection is in use. Close rows and end transactions sooner, or raise "
                 "SetMaxOpenConns if the database has room."},
      // Not by its function, which also waits for dialling where there is no limit.
      {.role = Role::pool,
       .symbols = {go::kTransportLimit},
       .title = "net/http's connections to one host",
       .advice = "The Transport has reached its MaxConnsPerHost. Read and close each response's "
                 "body promptly, or raise the limit."},
      // Threads with no goroutine to run, the network poller among them, and the runtime's helpers.
      {.role = Role::work,
       .functions = {"runtime.notesleep", "runtime.notetsleep*", "runtime.findRunnable",
                     "runtime.netpoll", "runtime.sysmon", "runtime.gcBgMarkWorker"},
       .between_workers = true},
      {.functions = {"runtime.lock2"}}};
}

}  // namespace

// A goroutine that waits is parked by the runtime, and its thread runs another. So a sync.Mutex has
// no futex, and the waits must be read from the runtime.
Runtime go_runtime() {
  return {.name = "go",
          .detect = is_go_program,
          .is_library = go::is_library_frame,
          .waits = go_waits(),
          .blind_spot =
              "Waits between goroutines could not be seen: only their CPU time shows "
              "here. Go's own mutex and block profiles measure the waiting.",
          .open_reader = go::open_reader,
          .parks_tasks = true,
          .channel_functions = {"runtime.chansend", "runtime.chanrecv", "runtime.selectgo"},
          .switch_functions = {"runtime.park_m", "runtime.gogo", "gogo", "runtime.ready",
                               "runtime.runqget"},
          .request_functions = {"net/http.*.ServeHTTP",
                                "google.golang.org/grpc.(*Server).process*RPC"}};
}

}  // namespace conclevel::runtime
