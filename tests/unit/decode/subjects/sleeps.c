// Loops round a sleep. Those named retry_* only wait for a lock or a word; other_* must not pass
// for that. The callees are defined here, so that calls to them need no linker.
#if defined(__clang__)
#define OPAQUE __attribute__((noinline, used)) static
#else
#define OPAQUE __attribute__((noipa, used)) static
#endif
#define CALLEE(name)                                  \
  OPAQUE long name(const volatile void* argument) {   \
    long result = (long)argument;                     \
    __asm__ volatile("" : "+r"(result) : : "memory"); \
    return result;                                    \
  }
CALLEE(usleep)
CALLEE(time)
CALLEE(pthread_mutex_trylock)
CALLEE(pthread_mutex_unlock)
CALLEE(work)
#define SLEEP(microseconds) usleep((void*)(microseconds))

struct shared {
  int lock;
  volatile int ready, stop, dirty, limit;
  volatile long ticks;
};

void retry_trylock(struct shared* s) {
  while (pthread_mutex_trylock(s)) SLEEP(1000L);
}

void retry_word(struct shared* s) {
  while (!s->ready) SLEEP(1000L);
}

void retry_exchange(struct shared* s) {
  while (__atomic_exchange_n(&s->lock, 1, __ATOMIC_ACQUIRE)) SLEEP(1000L);
}

int retry_with_deadline(struct shared* s, long deadline) {
  while (pthread_mutex_trylock(s)) {
    if (time(0) > deadline) return 0;
    SLEEP(1000L);
  }
  return 1;
}

void retry_with_backoff(struct shared* s) {
  for (long pause = 10; pthread_mutex_trylock(s); pause = pause < 9000 ? pause * 3 : pause) {
    SLEEP(pause);
  }
}

void retry_inside_a_worker(struct shared* s) {
  while (!s->stop) {
    while (pthread_mutex_trylock(s)) SLEEP(1000L);
    work(s);
    pthread_mutex_unlock(s);
  }
}

void retry_for_a_turn(struct shared* s, int mine) {
  for (;;) {
    while (s->ready != mine) SLEEP(1000L);
    work(s);
    s->ready = !mine;
  }
}

void other_work(struct shared* s) {
  while (!s->stop) {
    work(s);
    SLEEP(1000L);
  }
}

void other_ticker(struct shared* s) {
  while (!s->stop) {
    SLEEP(1000L);
    s->ticks++;
  }
}

void other_flush_if_dirty(struct shared* s) {
  while (!s->stop) {
    SLEEP(1000L);
    if (s->dirty) work(s);
  }
}

void other_sweep_if_free(struct shared* s) {
  for (;;) {
    SLEEP(1000L);
    if (pthread_mutex_trylock(s)) continue;
    work(s);
    pthread_mutex_unlock(s);
  }
}

void other_counted(struct shared* s) {
  for (int i = 0; i < s->limit; ++i) SLEEP(1000L);
}

void other_until_a_time(struct shared* s) {
  while (time(0) < s->ticks) SLEEP(1000L);
}

void other_forever(void) {
  for (;;) SLEEP(1000L);
}

void other_once(struct shared* s) {
  if (!s->ready) SLEEP(1000L);
}

void other_interrupted(struct shared* s, volatile int* error) {
  while (!s->stop) {
    work(s);
    while (SLEEP(1000L) == -1 && *error == 4) {
    }
  }
}

// For finding frames: one of a fixed size, and one that only the frame pointer measures.
long frame_fixed(long value) {
  volatile long words[40];
  words[0] = value;
  return work(words) + 1;
}

long frame_variable(long count) {
  volatile long words[count];
  words[0] = count;
  return work(words) + 1;
}
