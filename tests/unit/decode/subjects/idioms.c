/* Compiled for each architecture, and decoded but never run. A function's name begins with what the
 * decoder must make of it: see compiled_test.cpp. The word that matters is the first argument. */
#if defined(__x86_64__)
#define RELAX() __builtin_ia32_pause()
#else
#define RELAX() __asm__ volatile("yield" ::: "memory")
#endif
#define LOAD(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define CAS(word, old, new) \
  __atomic_compare_exchange_n(word, old, new, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)

void elsewhere(long);
struct node {
  struct node* next;
  long value;
};

void spin_bare(int* word) {
  while (!LOAD(word)) {
  }
}

void spin_paused(long* word, long ticket) {
  while (LOAD(word) != ticket) RELAX();
}

void spin_on_bit(unsigned* word) {
  while (LOAD(word) & 4) RELAX();
}

int spin_until_stopped(long* word, long ticket, char* stop) {
  while (!LOAD(stop)) {
    if (LOAD(word) == ticket) return 1;
  }
  return 0;
}

int spin_bounded(int* word, int value, unsigned long limit) {
  for (unsigned long i = 0; i < limit; ++i) {
    if (__builtin_expect(LOAD(word) != value, 0)) return 0;
    RELAX();
  }
  return 1;
}

int spin_bounded_bare(int* word, long limit) {
  for (long i = 0; i < limit; ++i) {
    if (LOAD(word)) return 0;
  }
  return 1;
}

void spin_back_off(int* word, int count) {
  while (LOAD(word)) {
    if (count <= 16) {
      for (int i = 0; i < count; ++i) RELAX();
      count *= 2;
    } else {
      elsewhere(0);
    }
  }
}

void spin_test_and_set(int* word) {
  while (__atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE)) {
  }
}

void spin_compare_and_set(int* word) {
  for (int old = 0; !CAS(word, &old, 1); old = 0) RELAX();
}

void delay_counted(int count) {
  while (count--) RELAX();
}

void lock_ticket(unsigned* word) {
  const unsigned ticket = __atomic_fetch_add(word, 1 << 16, __ATOMIC_ACQUIRE) >> 16;
  while ((LOAD(word) & 0xffff) != ticket) RELAX();
}

void lock_test_and_test_and_set(int* word) {
  while (__atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE)) {
    while (__atomic_load_n(word, __ATOMIC_RELAXED)) RELAX();
  }
}

void atomic_add_until_stopped(long* word, char* stop) {
  while (!LOAD(stop)) __atomic_fetch_add(word, 1, __ATOMIC_RELAXED);
}

void atomic_exchange_until_stopped(long* word, char* stop) {
  while (!LOAD(stop)) __atomic_exchange_n(word, 1, __ATOMIC_ACQ_REL);
}

void atomic_exchange_counted(long* word, long count) {
  while (count--) __atomic_exchange_n(word, 1, __ATOMIC_ACQ_REL);
}

void atomic_retried_add(long* word) {
  long old = LOAD(word);
  while (!CAS(word, &old, old + 1)) {
  }
}

void atomic_reloaded_add(long* word) {
  for (;;) {
    long old = LOAD(word);
    if (CAS(word, &old, old + 1)) return;
  }
}

void atomic_maximum(long* word, long value) {
  long old = LOAD(word);
  while (old < value && !CAS(word, &old, value)) {
  }
}

int atomic_try_lock(int* word) {
  int old = 0;
  return CAS(word, &old, 1);
}

void store_increment(volatile long* word, long count) {
  while (count--) *word = *word + 1;
}

void store_maximum(volatile long* word, long value) {
  if (*word < value) *word = value;
}

unsigned long work_multiplies(char* stop, unsigned long x) {
  while (!LOAD(stop)) x = x * 6364136223846793005UL + 1;
  return x;
}

unsigned long work_shifts(char* stop, unsigned long x) {
  while (!LOAD(stop)) x ^= x << 13, x ^= x >> 7;
  return x;
}

double work_floats(char* stop, double x) {
  while (!LOAD(stop)) x += x;
  return x;
}

long work_counts_laps(char* stop) {
  long laps = 0;
  while (!LOAD(stop)) ++laps;
  return laps;
}

long work_sums_one_word(long* word, char* stop) {
  long sum = 0;
  while (!LOAD(stop)) sum += LOAD(word);
  return sum;
}

long work_sums_and_pauses(long* word, long count) {
  long sum = 0;
  for (; count; --count) {
    sum += LOAD(word);
    RELAX();
  }
  return sum;
}

void work_reloads_bound(long* bound) {
  for (long i = 0; i < LOAD(bound); ++i) __asm__ volatile("");
}

void work_rarely_logs(char* verbose, long count) {
  for (long i = 0; i < count; ++i) {
    if (__builtin_expect(LOAD(verbose), 0)) elsewhere(i);
  }
}

struct node* work_chases(struct node* node, long value) {
  while (node && node->value != value) node = node->next;
  return node;
}

const char* work_scans(const char* text) {
  while (*text) ++text;
  return text;
}

long work_searches(const int* items, int wanted) {
  long i = 0;
  while (items[i] != wanted) ++i;
  return i;
}

long work_reads_seqlock(long* sequence, long* data) {
  for (;;) {
    const long before = LOAD(sequence);
    const long value = LOAD(data);
    if (LOAD(sequence) == before) return value;
  }
}

long work_looks_up_ring(long* head, long* cells) {
  for (;;) {
    const long position = LOAD(head);
    if (LOAD(&cells[position & 63]) <= position) return position;
  }
}

long work_reads_consistent_totals(long* totals) {
  for (;;) {
    const long used = LOAD(&totals[0]) + LOAD(&totals[1]) - LOAD(&totals[2]);
    if (LOAD(&totals[3]) >= used) return used;
  }
}
