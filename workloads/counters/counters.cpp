#include "workloads/counters/counters.h"

#include "workloads/counters/always_wake_lock.h"
#include "workloads/counters/atomic_counters.h"
#include "workloads/counters/blocking_ticket_lock.h"
#include "workloads/counters/futex_mutex.h"
#include "workloads/counters/locked_counter.h"
#include "workloads/counters/queued_lock.h"
#include "workloads/counters/ticket_locks.h"
#include "workloads/counters/tls_counter.h"
#include "workloads/harness/team.h"

// Globals, because a tracer can name those from debug information, and outside the namespace to
// keep the names short in its reports.
conclevel::workloads::TlsCounter tls_counter;
conclevel::workloads::StripedCounter striped_counter;
conclevel::workloads::AtomicCounter atomic_counter;
conclevel::workloads::CasCounter cas_counter;
conclevel::workloads::LockedCounter<std::mutex> mutex_counter;
conclevel::workloads::LockedCounter<conclevel::workloads::FutexMutex> futex_counter;
conclevel::workloads::LockedCounter<conclevel::workloads::YieldingTicketLock> yield_counter;
conclevel::workloads::LockedCounter<conclevel::workloads::BlockingTicketLock> blocking_counter;
conclevel::workloads::LockedCounter<conclevel::workloads::QueuedLock> queued_counter;
conclevel::workloads::LockedCounter<conclevel::workloads::SpinningTicketLock> spin_counter;
conclevel::workloads::LockedCounter<conclevel::workloads::AlwaysWakeLock> wake_counter;

namespace conclevel::workloads {
namespace {

// Increments between two reports of progress: at most a millisecond or so of work.
constexpr std::uint64_t kFastBatch = 1024;
constexpr std::uint64_t kSlowBatch = 16;

template <class Counter>
Result increment_together(Run& run, Counter& counter, std::uint64_t batch) {
  const std::uint64_t before = counter.read();
  Result result = run_team(run, [&counter, batch](Worker& worker) {
    worker.repeat(batch, [&counter] { counter.increment(); });
  });
  expect_equal("the counter", counter.read() - before, run.all_operations());
  return result;
}

}  // namespace

Result tls_add(Run& run) {
  return increment_together(run, tls_counter, kFastBatch);
}

Result cas_multi(Run& run) {
  return increment_together(run, striped_counter, kFastBatch);
}

Result atomic_add(Run& run) {
  return increment_together(run, atomic_counter, kFastBatch);
}

Result cas_add(Run& run) {
  return increment_together(run, cas_counter, kFastBatch);
}

Result mutex_add(Run& run) {
  return increment_together(run, mutex_counter, kFastBatch);
}

Result futex_mutex(Run& run) {
  return increment_together(run, futex_counter, kFastBatch);
}

Result ticket_yield(Run& run) {
  return increment_together(run, yield_counter, kSlowBatch);
}

Result ticket_blocking(Run& run) {
  return increment_together(run, blocking_counter, kSlowBatch);
}

Result queued_fifo(Run& run) {
  return increment_together(run, queued_counter, kSlowBatch);
}

Result ticket_spin(Run& run) {
  return increment_together(run, spin_counter, kSlowBatch);
}

Result always_wake(Run& run) {
  return increment_together(run, wake_counter, kSlowBatch);
}

}  // namespace conclevel::workloads
