// Cases linked statically with musl, with the protocol of harness.h.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long next, turn;
static atomic_long operations;

static void* compute(void* unused) {
  for (;; ++operations)
    for (volatile int i = 0; i < 100000; ++i) {
    }
  return unused;
}

static void* take_turns(void* unused) {
  for (;; ++operations) {
    pthread_mutex_lock(&first);
    for (const long mine = next++; turn != mine;) pthread_cond_wait(&changed, &first);
    pthread_mutex_unlock(&first);
    pthread_mutex_lock(&first);
    ++turn;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&first);
  }
  return unused;
}

static void* lock_both(void* reversed) {
  static atomic_int holding;
  pthread_mutex_lock(reversed ? &second : &first);
  for (++holding; holding < 2;) usleep(1000);
  pthread_mutex_lock(reversed ? &first : &second);
  return NULL;
}

static void* answer(void* unused) {
  usleep(100000);
  dprintf(STDOUT_FILENO, "ready\n");
  for (int c = 0; (c = getchar()) != EOF;)
    if (c == '\n') dprintf(STDOUT_FILENO, "%ld\n", atomic_load(&operations));
  _exit(0);
  return unused;
}

static const struct {
  const char* name;
  void* (*job)(void*);
  int threads;
  int joins;  // the main thread waits in pthread_join
} modes[] = {
    {"join", compute, 1, 1},
    {"convoy", take_turns, 4, 1},
    {"deadlock", lock_both, 2, 1},
    {"deadlock-unjoined", lock_both, 2, 0},
};

int main(int argc, char** argv) {
  for (size_t m = 0; argc == 2 && m < sizeof modes / sizeof *modes; ++m) {
    if (strcmp(argv[1], modes[m].name) != 0) continue;
    pthread_t thread;
    for (int i = 0; i < modes[m].threads; ++i)
      pthread_create(&thread, NULL, modes[m].job, i > 0 ? &second : NULL);
    if (!modes[m].joins) answer(NULL);
    pthread_t listener;
    pthread_create(&listener, NULL, answer, NULL);
    pthread_join(thread, NULL);
  }
  fputs("usage: musl join|convoy|deadlock|deadlock-unjoined\n", stderr);
  return 2;
}
