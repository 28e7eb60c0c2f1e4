// Ways of using, and misusing, locks.
#include <malloc.h>
#include <poll.h>
#include <sys/epoll.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>

#include "tests/programs/program.h"

alignas(256) std::mutex hot_lock;
alignas(256) std::mutex cold_lock;
alignas(256) std::mutex slow_lock;
alignas(256) std::mutex pool_lock;
alignas(256) std::condition_variable pool_has_work;
alignas(256) std::shared_mutex table_lock;
alignas(256) pthread_mutex_t inheriting_lock;
alignas(256) int doorbell;
alignas(256) long total;

namespace {

void hot_among_idle() {
  repeat_on(50, [](int) {
    pthread_setname_np(pthread_self(), "pool");
    std::unique_lock guard(pool_lock);
    pool_has_work.wait(guard);
  });
  repeat_on(2, [](int) {
    nap(20);
    const std::lock_guard guard(cold_lock);
  });
  repeat_on(2, [](int) {
    const std::lock_guard guard(hot_lock);  // site: hot
    ++total;
  });
}

// Five threads wait behind a sleeper, which costs five times what one thread's calls can.
void two_problems() {
  repeat_on(6, [](int) {
    const std::lock_guard guard(slow_lock);
    nap(10);
  });
  repeat_on(1, [](int) { syscall(SYS_futex, &doorbell, FUTEX_WAKE_PRIVATE, 1); });
}

void io_under_lock() {
  repeat_on(3, [](int) {
    static const int silent = [] {
      int ends[2] = {};
      return pipe(ends) == 0 ? ends[0] : -1;
    }();
    pollfd reply{silent, POLLIN, 0};
    const std::lock_guard guard(slow_lock);
    poll(&reply, 1, 10);  // site: io
  });
}

void leader_and_followers() {
  repeat_on(4, [](int) {
    static const int requests = epoll_create1(0);
    epoll_event event{};
    const std::lock_guard guard(pool_lock);
    epoll_wait(requests, &event, 1, 50);
  });
}

void busy_writer() {
  repeat_on(1, [](int) {
    const std::lock_guard guard(table_lock);
    compute(2000);
  });
  const auto read = [](int) { const std::shared_lock guard(table_lock); };
  repeat_on(1, read, 1);
}

void one_arena() {
  mallopt(M_ARENA_MAX, 1);
  repeat_on(2, [](int) {
    void* volatile block = std::malloc(4096);  // site: malloc
    std::free(block);                          // site: free
  });
}

void priority_inheritance() {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
  pthread_mutex_init(&inheriting_lock, &kind);
  repeat_on(6, [](int) {
    pthread_mutex_lock(&inheriting_lock);
    compute(2000);
    pthread_mutex_unlock(&inheriting_lock);
  });
}

void await_waiter(std::mutex& lock) {
  const std::atomic_ref word(*reinterpret_cast<int*>(lock.native_handle()));
  while (word.load() != 2) nap(1);
}

void never_released() {
  slow_lock.lock();
  repeat_on(1, [](int) { slow_lock.lock(); });
  await_waiter(slow_lock);
  nap(50);
}

// As musl's condition variable does: the word is the waiter's own, and the value that of a mutex.
void parked_on_own_word() {
  repeat_on(2, [](int) {
    int word = 2;
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 2, nullptr);
  });
}

// Computes, stalls once for 100 ms, and exits.
void rare_stall() {
  repeat_on(2, [](int) { compute(1000); });
  nap(700);
  slow_lock.lock();
  std::thread waiter([] {
    const std::lock_guard guard(slow_lock);  // site: stall
  });
  await_waiter(slow_lock);
  nap(100);
  slow_lock.unlock();
  waiter.join();
  nap(700);
  std::_Exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  return behave(argc, argv,
                {{"hot-among-idle", hot_among_idle},
                 {"two-problems", two_problems},
                 {"io-under-lock", io_under_lock},
                 {"leader-and-followers", leader_and_followers},
                 {"busy-writer", busy_writer},
                 {"one-arena", one_arena},
                 {"priority-inheritance", priority_inheritance},
                 {"never-released", never_released},
                 {"parked-on-own-word", parked_on_own_word},
                 {"rare-stall", rare_stall}});
}
