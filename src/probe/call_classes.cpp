#include "src/probe/call_classes.h"

#include <sys/syscall.h>

#include <initializer_list>

#include "conclevel/model/basics.h"

namespace conclevel {

static_assert(kWaitBuckets == CL_BUCKETS);

std::array<std::uint8_t, CL_SYSCALLS> call_classes() {
  std::array<std::uint8_t, CL_SYSCALLS> table{};
  table.fill(CL_OTHER);
  const auto set = [&](cl_call call, std::initializer_list<int> numbers) {
    for (const int number : numbers) table.at(number) = call;
  };
  set(CL_FUTEX, {SYS_futex});
  set(CL_YIELD, {SYS_sched_yield});
  set(CL_SLEEP, {SYS_nanosleep, SYS_clock_nanosleep, SYS_rt_sigsuspend, SYS_rt_sigtimedwait});
  set(CL_RESTART, {SYS_restart_syscall});
  set(CL_POLL, {SYS_ppoll, SYS_pselect6});
  set(CL_EPOLL, {SYS_epoll_pwait, SYS_epoll_pwait2, SYS_accept, SYS_accept4});
  set(CL_READ, {SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_mq_timedreceive,
                SYS_msgrcv});
  set(CL_WRITE, {SYS_write, SYS_writev, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_mq_timedsend,
                 SYS_msgsnd, SYS_sendfile});
  set(CL_SEMAPHORE, {SYS_semop, SYS_semtimedop});
  set(CL_FILE_LOCK, {SYS_flock, SYS_fcntl});
  set(CL_FLUSH, {SYS_fsync, SYS_fdatasync, SYS_sync_file_range, SYS_syncfs});
  set(CL_CHILD, {SYS_wait4, SYS_waitid});
  set(CL_THREAD, {SYS_clone, SYS_clone3, SYS_exit, SYS_set_robust_list, SYS_rseq});
  set(CL_MEMORY, {SYS_mmap, SYS_munmap, SYS_mprotect, SYS_madvise, SYS_mremap, SYS_brk});
  set(CL_SIGNAL, {SYS_kill, SYS_tkill, SYS_tgkill});
#if defined(__x86_64__)
  set(CL_SLEEP, {SYS_pause});
  set(CL_POLL, {SYS_poll, SYS_select});
  set(CL_EPOLL, {SYS_epoll_wait});
#endif
  // Newer than some supported headers. Recent calls have the same number everywhere.
  set(CL_FUTEX2_WAITV, {449});
  set(CL_FUTEX2_WAKE, {454});
  set(CL_FUTEX2_WAIT, {455});
  set(CL_FUTEX2_REQUEUE, {456});
  return table;
}

}  // namespace conclevel
