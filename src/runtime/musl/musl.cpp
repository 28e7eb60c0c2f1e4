#include <linux/futex.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>

#include "src/runtime/runtimes.h"

namespace conclevel::runtime {
namespace {

// pthread_mutex_t on 64-bit targets, after musl's src/internal/pthread_impl.h.
struct MuslMutex {
  std::uint32_t type, lock, waiters, unused[2], count;
  Address previous, next;
};

// A normal mutex holds EBUSY, and names nobody. The other types hold their owner's id.
Pid musl_owner(Target& target, const OpenWait& wait, const Stack& /*stack*/) {
  constexpr std::uint32_t kOwnedTypes = 15;  // recursive, error-checking, robust, inheriting
  if (wait.op != FutexOp::wait_pi && (wait.value & FUTEX_WAITERS) == 0) return 0;
  const Address start = wait.object - offsetof(MuslMutex, lock);
  const auto mutex = target.value_at<MuslMutex>(start);
  if (!mutex || (mutex->type & kOwnedTypes) == 0) return 0;
  // A rwlock's word looks the same, with a count of readers. But a mutex that has an owner is on
  // that thread's list.
  const bool listed =
      target.value_at<Address>(mutex->previous) == start + offsetof(MuslMutex, next);
  return listed ? static_cast<Pid>(mutex->lock & FUTEX_TID_MASK) : 0;
}

// Stripped, a static program still has musl's .init, which only returns. glibc's is longer.
bool has_static_musl(Target& target) {
  constexpr Address kLongestInit = 16;
  return std::ranges::any_of(target.files(), [&](const LoadedFile& file) {
    if (!file.program || target.section(file, ".interp")) return false;
    const auto init = target.section(file, ".init");
    return init && init->size <= kLongestInit && !target.section(file, ".note.ABI-tag");
  });
}

// For a static program whose copy of musl has unwind tables, so that only names tell it apart.
bool is_musl_function(const Frame& frame) {
  static const Names kFunctions{"start",     "start_c11", "sccp",   "libc_start_main_stage2",
                                "nanosleep", "sleep",     "usleep", "clock_nanosleep",
                                "mtx_*lock", "cnd_*wait", "thrd_*", "epoll_*wait"};
  return frame.file.empty() && matches(kFunctions, frame.function);
}

}  // namespace

Runtime musl_runtime() {
  return {
      .name = "musl",
      .files = {"ld-musl-*", "libc.musl-*", "libc.so"},
      .detect = has_static_musl,
      .is_library = is_musl_function,
      .waits = {{.role = Role::work, .functions = {"*pthread_*join*"}},
                {.role = Role::barrier, .functions = {"pthread_barrier_wait"}},
                {.functions = {"*pthread_mutex_*", "*pthread_rwlock_*", "__lock", "__lockfile"}}},
      .owner_of = musl_owner,
      .lock_value = FUTEX_WAITERS | EBUSY};
}

}  // namespace conclevel::runtime
