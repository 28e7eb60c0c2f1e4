#include <atomic>

#include "tests/stress/threads.h"
#include "tests/support/catch.h"
#include "workloads/counters/always_wake_lock.h"
#include "workloads/counters/atomic_counters.h"
#include "workloads/counters/blocking_ticket_lock.h"
#include "workloads/counters/futex_mutex.h"
#include "workloads/counters/queued_lock.h"
#include "workloads/counters/ticket_locks.h"
#include "workloads/counters/tls_counter.h"

namespace conclevel::test {
namespace {

using namespace workloads;

// Threads queued behind the holder.
template <class TicketLock>
std::size_t queue_length(TicketLock& lock) {
  return lock.next - lock.serving - 1;
}

std::size_t queue_length(QueuedLock& lock) {
  std::lock_guard guard(lock.mutex);
  return lock.waiters.size();
}

}  // namespace

TEMPLATE_TEST_CASE("a lock admits one thread at a time", "", FutexMutex, AlwaysWakeLock,
                   SpinningTicketLock, YieldingTicketLock, BlockingTicketLock, QueuedLock) {
  TestType lock;
  long guarded = 0;  // plain, so that ThreadSanitizer checks the lock's ordering too
  std::atomic<long> rounds{0};
  in_parallel(4, [&](int) {
    rounds += for_a_while([&] {
      std::lock_guard guard(lock);
      const long seen = guarded;
      // Lets the others at the held lock even if there is only one CPU.
      if (seen % 64 == 0) std::this_thread::yield();
      guarded = seen + 1;
    });
  });
  CHECK(guarded == rounds);
}

TEMPLATE_TEST_CASE("a fair lock serves threads in order of arrival", "", SpinningTicketLock,
                   YieldingTicketLock, BlockingTicketLock, QueuedLock) {
  TestType lock;
  std::vector<std::size_t> order;
  auto visit = [&](std::size_t id) {
    std::lock_guard guard(lock);
    order.push_back(id);
  };

  std::vector<std::jthread> threads;
  lock.lock();
  for (std::size_t id = 1; id <= 5; ++id) {
    threads.emplace_back(visit, id);
    CHECK(comes_true([&] { return queue_length(lock) == id; }));
  }
  lock.unlock();
  visit(6);  // an unfair lock would let its last holder straight back in
  threads.clear();
  CHECK(order == std::vector<std::size_t>{1, 2, 3, 4, 5, 6});
}

TEMPLATE_TEST_CASE("a counter loses nothing and never runs backwards", "", TlsCounter,
                   StripedCounter, AtomicCounter, CasCounter) {
  TestType counter;
  const std::uint64_t before = counter.read();
  std::atomic<std::uint64_t> rounds{0};
  std::atomic<bool> ran_backwards{false};
  in_parallel(4, [&](int) {
    std::uint64_t last = before;
    rounds += for_a_while([&] {
      for (int i = 0; i < 100; ++i) counter.increment();
      const std::uint64_t now = counter.read();
      if (now < last + 100) ran_backwards = true;
      last = now;
    });
  });
  CHECK(counter.read() - before == 100 * rounds);
  CHECK_FALSE(ran_backwards);
}

}  // namespace conclevel::test
