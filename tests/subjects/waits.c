// Threads that wait for ever, each in its own way, for any C library. Each prints its name, its id
// and the line on which it waits.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WAITS(name, call) (printf("%s %ld %d\n", name, syscall(SYS_gettid), __LINE__), (call))

static pthread_mutex_t normal, checking, recursive, robust, inheriting, idle;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t written, shared_read;
static struct {
  int like_a_type[2];
  pthread_rwlock_t lock;
} read_locked = {{1, 1}};

static void retry(void) {
  (void)WAITS("retry", 0);
  while (pthread_mutex_trylock(&normal) != 0) usleep(50000);
}

static void* wait_in_one_way(void* which) {
  switch ((long)which) {
    case 0:
      WAITS("normal", pthread_mutex_lock(&normal));
      break;
    case 1:
      WAITS("checking", pthread_mutex_lock(&checking));
      break;
    case 2:
      WAITS("recursive", pthread_mutex_lock(&recursive));
      break;
    case 3:
      WAITS("robust", pthread_mutex_lock(&robust));
      break;
    case 4:
      WAITS("inheriting", pthread_mutex_lock(&inheriting));
      break;
    case 5:
      WAITS("reader", pthread_rwlock_rdlock(&written));
      break;
    case 6:
      WAITS("writer", pthread_rwlock_wrlock(&written));
      break;
    case 7:
      WAITS("behind-reader", pthread_rwlock_wrlock(&read_locked.lock));
      break;
    case 8:
      WAITS("shared-1", pthread_rwlock_wrlock(&shared_read));
      break;
    case 9:
      WAITS("shared-2", pthread_rwlock_wrlock(&shared_read));
      break;
    case 10:
      WAITS("condition", (pthread_mutex_lock(&idle), pthread_cond_wait(&never, &idle)));
      break;
    case 11:
      WAITS("sleep", ({
              for (;;) usleep(50000);
            }));
    default:
      retry();
  }
  return which;
}

static void hold(pthread_mutex_t* mutex, int type, int robustness, int protocol) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, type);
  pthread_mutexattr_setrobust(&attributes, robustness);
  pthread_mutexattr_setprotocol(&attributes, protocol);
  pthread_mutex_init(mutex, &attributes);
  pthread_mutex_lock(mutex);
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  hold(&normal, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
  hold(&checking, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
  hold(&recursive, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
  hold(&robust, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE);
  hold(&inheriting, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_INHERIT);
  pthread_rwlockattr_t between_processes;
  pthread_rwlockattr_init(&between_processes);
  pthread_rwlockattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
  pthread_rwlock_init(&shared_read, &between_processes);
  pthread_rwlock_rdlock(&shared_read);
  pthread_rwlock_rdlock(&read_locked.lock);
  pthread_rwlock_wrlock(&written);

  pthread_t thread;
  for (long which = 0; which <= 12; ++which) {
    pthread_create(&thread, NULL, wait_in_one_way, (void*)which);
  }
  WAITS("join", pthread_join(thread, NULL));
  return 0;
}
