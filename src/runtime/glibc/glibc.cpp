#include <linux/futex.h>

#include "src/runtime/runtimes.h"

namespace conclevel::runtime {
namespace {

// The start of pthread_mutex_t on 64-bit targets.
struct MutexHead {
  std::int32_t lock, count, owner, users, kind;
};

Pid glibc_owner(Target& target, const OpenWait& wait, const Stack& stack) {
  const auto mutex = target.value_at<MutexHead>(wait.object);
  if (!mutex) return 0;
  // Priority-inheritance and robust mutexes keep the holder in the futex word itself.
  const bool robust = wait.op == FutexOp::wait && (wait.value & FUTEX_WAITERS) != 0;
  if (wait.op == FutexOp::wait_pi || robust) return mutex->lock & FUTEX_TID_MASK;
  // A rwlock's writer follows its two futex words and two words of padding, which stay zero.
  if (has_function(stack, {"*pthread_rwlock*"})) {
    return mutex->count == 0 && mutex->users != 0 ? mutex->users : mutex->kind;
  }
  // Locks inside libc have no owner, and whatever follows them must not be taken for one.
  constexpr std::int32_t kKindBits = 0x3ff;
  const bool plausible = wait.value == 2 && mutex->lock == 2 && mutex->users >= 1 &&
                         mutex->count >= 0 && (mutex->kind & ~kKindBits) == 0;
  return plausible ? mutex->owner : 0;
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
