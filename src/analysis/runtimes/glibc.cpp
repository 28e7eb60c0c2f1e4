#include "src/analysis/runtimes/runtimes.h"

namespace conclevel {

Runtime glibc_runtime() {
  return {.locks = {{.symbol = "main_arena",
                     .title = "malloc's main arena",
                     .advice = "Threads queue for the allocator. Let it use more arenas "
                               "(MALLOC_ARENA_MAX, M_ARENA_MAX), reuse buffers, or use an "
                               "allocator with larger per-thread caches."},
                    {.functions = {"pthread_rwlock_"},
                     .advice = "Every reader of a reader-writer lock writes to it, and a writer "
                               "stops them all. Publish a new copy instead (RCU or a seqlock), "
                               "shard the data, or write less often."},
                    {.functions = {"pthread_mutex_", "lll_lock_wait", "pthread_spin_lock"}}}};
}

}  // namespace conclevel
