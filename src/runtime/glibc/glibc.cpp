#include <linux/futex.h>

#include "src/runtime/runtimes.h"

namespace conclevel::runtime {
namespace {

// The start of pthread_mutex_t on 64-bit targets.
struct MutexHead {
  std::int32_t lock, count, owner, users, kind;
};

// A rwlock is aligned to 8 bytes. Its two futex words are at 8 and 12, and its writer is at 24.
Pid rwlock_writer(Target& target, Address word) {
  constexpr Address kFromFirstWord = 16;
  return target.value_at<Pid>(word - word % 8 + kFromFirstWord).value_or(0);
}

Pid glibc_owner(Target& target, const OpenWait& wait, const Stack& stack) {
  if (has_function(stack, {"*pthread_rwlock*"})) return rwlock_writer(target, wait.object);
  const auto mutex = target.value_at<MutexHead>(wait.object);
  if (!mutex) return 0;
  // The kernel requires the holder in the word of a priority-inheritance lock.
  if (wait.op == FutexOp::wait_pi) return mutex->lock & FUTEX_TID_MASK;
  // Locks inside libc have no owner, and whatever follows them must not be taken for one. A join
  // or a barrier can wait for 2 as well; a mutex waits by bitset only if it has a deadline.
  constexpr std::int32_t kKindBits = 0x3ff;
  constexpr std::int32_t kRobust = 16;
  const bool plausible = (wait.op == FutexOp::wait || wait.timed) &&
                         static_cast<std::uint32_t>(mutex->lock) == wait.value &&
                         mutex->users >= 1 && mutex->count >= 0 &&
                         (mutex->kind & ~kKindBits) == 0 &&
                         !has_function(stack, {"*pthread_*join*", "*pthread_barrier*"});
  if (!plausible) return 0;
  if ((mutex->kind & kRobust) != 0) return mutex->lock & FUTEX_TID_MASK;
  return wait.value == 2 ? mutex->owner : 0;
}

// A static program's start-up code leaves this note, which survives stripping.
bool has_static_glibc(Target& target) {
  for (const LoadedFile& file : target.files()) {
    if (file.program) return target.section(file, ".note.ABI-tag").has_value();
  }
  return false;
}

}  // namespace

Runtime glibc_runtime() {
  return {
      .name = "glibc",
      .files = {"libc.so.6", "libc-2.*"},
      .detect = has_static_glibc,
      .waits = {{.symbols = {"main_arena*"},
                 .title = "malloc's main arena",
                 .advice = "Threads queue for the allocator. Let it use more arenas (raise or "
                           "unset MALLOC_ARENA_MAX; each arena keeps memory of its own), reuse "
                           "buffers, or use an allocator with larger per-thread caches.",
                 .single = true},
                {.role = Role::work, .functions = {"*pthread_*join*"}},
                {.role = Role::barrier, .functions = {"*pthread_barrier_wait*"}},
                {.functions = {"*pthread_rwlock_*"},
                 .advice = "Every reader of a reader-writer lock writes to it, and a writer stops "
                           "them all. Publish a new copy instead (RCU or a seqlock), shard the "
                           "data, or write less often."},
                {.functions = {"*pthread_mutex_*", "*lll_lock_wait*", "*pthread_spin_lock"}}},
      .owner_of = glibc_owner};
}

}  // namespace conclevel::runtime
