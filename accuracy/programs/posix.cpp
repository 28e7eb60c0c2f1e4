// Cases built on POSIX threads, semaphores and mappings, as a C program would use them.
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

#include <cerrno>

#include "accuracy/programs/harness.h"

using namespace harness;

namespace {

alignas(128) pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
alignas(128) pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;

void init_mutex(pthread_mutex_t& mutex, int protocol, int sharing) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setprotocol(&attributes, protocol);
  pthread_mutexattr_setpshared(&attributes, sharing);
  pthread_mutex_init(&mutex, &attributes);
}

// One producer and 16 workers. The producer waits until each item has been taken.
void feed_workers(int (*wake)(pthread_cond_t*), int items) {
  static pthread_cond_t posted = PTHREAD_COND_INITIALIZER, taken = PTHREAD_COND_INITIALIZER;
  static bool pending = false;
  threads(
      16,
      [=](int) {
        pthread_mutex_lock(&table_lock);
        // NOLINTNEXTLINE(bugprone-infinite-loop): the producer sets it
        while (!pending) pthread_cond_wait(&posted, &table_lock);
        pending = false;
        pthread_cond_signal(&taken);
        pthread_mutex_unlock(&table_lock);
        compute(items);
      },
      items);
  helper([=] {
    compute(items);
    pthread_mutex_lock(&table_lock);
    pending = true;
    wake(&posted);
    // NOLINTNEXTLINE(bugprone-infinite-loop): a worker clears it
    while (pending) pthread_cond_wait(&taken, &table_lock);
    pthread_mutex_unlock(&table_lock);
  });
}

void pin_to_last_cpu() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) fail("sched_getaffinity");
  int last = CPU_SETSIZE - 1;
  while (!CPU_ISSET(last, &set)) --last;
  CPU_ZERO(&set);
  CPU_SET(last, &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0) fail("sched_setaffinity");
}

// On one CPU, an ordinary thread holds a lock most of the time, and a real-time thread wants it
// every 2 ms. Only the latter's turns are counted.
template <class Lock, class Unlock>
void real_time(Lock lock, Unlock unlock) {
  // A spinning real-time thread can keep a CPU for ever, so the kernel ends this program.
  alarm(argument > 0 ? argument : 10);
  std::thread([=] {
    pin_to_last_cpu();
    for (;;) {
      lock();
      compute(20);
      unlock();
    }
  }).detach();
  std::thread([=] {
    pin_to_last_cpu();
    const sched_param priority{.sched_priority = 1};
    errno = pthread_setschedparam(pthread_self(), SCHED_FIFO, &priority);
    if (errno != 0) fail("SCHED_FIFO, which needs root and a real-time allowance");
    repeat(0, 1, [=](int) {
      usleep(2000);
      lock();
      unlock();
    });
  }).detach();
}

void realtime_spin() {
  static pthread_spinlock_t control_lock;
  pthread_spin_init(&control_lock, PTHREAD_PROCESS_PRIVATE);
  real_time([] { pthread_spin_lock(&control_lock); }, [] { pthread_spin_unlock(&control_lock); });
}

void realtime_inherit() {
  init_mutex(table_lock, PTHREAD_PRIO_INHERIT, PTHREAD_PROCESS_PRIVATE);
  real_time([] { pthread_mutex_lock(&table_lock); }, [] { pthread_mutex_unlock(&table_lock); });
}

constexpr size_t kBuffer = 16384;

void fill(void* buffer) {
  std::memset(buffer, 1, kBuffer);
  asm volatile("" : : "r"(buffer) : "memory");
}

void map_fill_unmap(int /*worker*/) {
  void* buffer = mmap(nullptr, kBuffer, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (buffer == MAP_FAILED) fail("mmap");
  fill(buffer);
  munmap(buffer, kBuffer);
}

void fill_own_buffer(int /*worker*/) {
  thread_local char buffer[kBuffer];
  fill(buffer);
}

struct alignas(128) Account {
  pthread_mutex_t lock;
  long balance = 0;
};

void deposit(Account& account) {
  pthread_mutex_lock(&account.lock);
  ++account.balance;
  pthread_mutex_unlock(&account.lock);
}

void deposit_across_fork(int accounts) {
  struct Bank {
    Account accounts[2];
  };
  Account* all = shared<Bank>().accounts;
  for (int i = 0; i < accounts; ++i)
    init_mutex(all[i].lock, PTHREAD_PRIO_NONE, PTHREAD_PROCESS_SHARED);
  processes(2, [=](int worker) { deposit(all[worker & (accounts - 1)]); });
}

// Two processes take turns, doing `items` microseconds of work in each.
void take_turns(int items) {
  struct Turns {
    sem_t of[2];
  };
  sem_t* turn = shared<Turns>().of;
  sem_init(&turn[0], 1, 1);
  sem_init(&turn[1], 1, 0);
  processes(
      2,
      [=](int worker) {
        sem_wait(&turn[worker]);
        compute(items);
        sem_post(&turn[1 - worker]);
      },
      items);
}

void hot_mutex(int protocol) {
  static Account account;
  init_mutex(account.lock, protocol, PTHREAD_PROCESS_PRIVATE);
  threads(4, [](int) { deposit(account); });
}

void read_settings(int /*worker*/) {
  static pthread_rwlock_t settings_lock = PTHREAD_RWLOCK_INITIALIZER;
  pthread_rwlock_rdlock(&settings_lock);
  pthread_rwlock_unlock(&settings_lock);
}

void read_own_settings(int /*worker*/) {
  thread_local pthread_rwlock_t settings_lock = PTHREAD_RWLOCK_INITIALIZER;
  pthread_rwlock_rdlock(&settings_lock);
  pthread_rwlock_unlock(&settings_lock);
}

void fetch_under_lock(int /*worker*/) {
  compute(500);
  pthread_mutex_lock(&table_lock);
  usleep(5000);
  pthread_mutex_unlock(&table_lock);
}

void fetch_then_lock(int /*worker*/) {
  compute(500);
  usleep(5000);
  pthread_mutex_lock(&table_lock);
  pthread_mutex_unlock(&table_lock);
}

void lock_in_opposite_orders() {
  static pthread_barrier_t both_hold_one;
  pthread_barrier_init(&both_hold_one, nullptr, 2);
  threads(2, [](int worker) {
    pthread_mutex_lock(worker == 0 ? &table_lock : &index_lock);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(worker == 0 ? &index_lock : &table_lock);
  });
}

void lock_in_one_order(int /*worker*/) {
  compute(100);
  pthread_mutex_lock(&table_lock);
  pthread_mutex_lock(&index_lock);
  pthread_mutex_unlock(&index_lock);
  pthread_mutex_unlock(&table_lock);
}

void step_together(int items) {
  static pthread_barrier_t step_barrier;
  pthread_barrier_init(&step_barrier, nullptr, 2);
  threads(
      2,
      [=](int) {
        compute(items);
        pthread_barrier_wait(&step_barrier);
      },
      items);
}

}  // namespace

int main(int argc, char** argv) {
  return serve(argc, argv,
               {
                   {"broadcast", [] { feed_workers(pthread_cond_broadcast, 1); }},
                   {"signal-batch", [] { feed_workers(pthread_cond_signal, 5000); }},
                   {"realtime-spin", realtime_spin},
                   {"realtime-inherit", realtime_inherit},
                   {"map-threads", [] { threads(4, map_fill_unmap); }},
                   {"map-processes", [] { processes(4, map_fill_unmap); }},
                   {"map-once", [] { threads(4, fill_own_buffer); }},
                   {"fork-one-mutex", [] { deposit_across_fork(1); }},
                   {"fork-own-mutex", [] { deposit_across_fork(2); }},
                   {"fork-turns", [] { take_turns(argument); }},
                   {"mutex-inherit", [] { hot_mutex(PTHREAD_PRIO_INHERIT); }},
                   {"mutex-plain", [] { hot_mutex(PTHREAD_PRIO_NONE); }},
                   {"rwlock-shared", [] { threads(2, read_settings); }},
                   {"rwlock-own", [] { threads(2, read_own_settings); }},
                   {"sleep-inside", [] { threads(8, fetch_under_lock); }},
                   {"sleep-outside", [] { threads(8, fetch_then_lock); }},
                   {"opposite-orders", lock_in_opposite_orders},
                   {"one-order", [] { threads(2, lock_in_one_order); }},
                   {"barrier", [] { step_together(argument); }},
               });
}
