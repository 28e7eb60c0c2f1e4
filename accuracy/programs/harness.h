#pragma once

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <new>
#include <thread>

// The protocol of every corpus program: print "ready" at steady state, answer each line of input
// with the number of operations so far, and exit at the end of input.
namespace harness {

[[noreturn]] inline void fail(const char* what) {
  std::perror(what);
  _exit(1);
}

// Memory that forked workers share with their parent.
template <class T>
T& shared() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail("mmap");
  return *new (memory) T();
}

// One writer each and lines of their own, so that counting adds no synchronisation to a case.
struct alignas(128) Tally {
  std::atomic<std::uint64_t> value{0};
  void add(std::uint64_t n = 1) {
    value.store(value.load(std::memory_order_relaxed) + n, std::memory_order_relaxed);
  }
};
struct Tallies {
  Tally of[32];
};
inline Tally& tally(int worker) {
  static Tallies& all = shared<Tallies>();
  return all.of[worker];
}

// Arithmetic in registers, for about this many microseconds.
[[gnu::noinline]] inline void compute(int microseconds) {
  std::uint64_t x = 88172645463325252;
  for (int i = 0; i < microseconds * 500; ++i) {
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
    asm volatile("" : "+r"(x));
  }
}

inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

// Calls step(worker) for ever. Each call counts as `operations`.
template <class Step>
[[noreturn]] void repeat(int worker, int operations, Step step) {
  Tally& done = tally(worker);
  for (;;) {
    step(worker);
    done.add(operations);
  }
}

template <class Step>
void threads(int count, Step step, int operations = 1) {
  for (int i = 0; i < count; ++i) std::thread([=] { repeat(i, operations, step); }).detach();
}

template <class Step>
void processes(int count, Step step, int operations = 1) {
  for (int i = 0; i < count; ++i) {
    const pid_t child = fork();
    if (child < 0) fail("fork");
    if (child > 0) continue;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    repeat(i, operations, step);
  }
}

// A thread whose steps are not operations of their own.
template <class Step>
void helper(Step step) {
  std::thread([=] {
    for (;;) step();
  }).detach();
}

struct Mode {
  const char* name;
  void (*start)();
};

inline int argument = 0;          // the number that follows the mode, if any
inline void (*at_end)() = [] {};  // removes what would outlive the process

inline int serve(int argc, char** argv, std::initializer_list<Mode> modes) {
  for (const Mode& mode : modes) {
    if (argc < 2 || std::strcmp(argv[1], mode.name) != 0) continue;
    if (argc > 2) argument = std::atoi(argv[2]);
    tally(0);  // mapped before any fork
    mode.start();
    usleep(100000);  // for the scheduler to spread the workers
    dprintf(STDOUT_FILENO, "ready\n");
    for (int c = 0; (c = std::getchar()) != EOF;) {
      if (c != '\n') continue;
      unsigned long long total = 0;
      for (const Tally* t = &tally(0); t <= &tally(31); ++t) total += t->value;
      dprintf(STDOUT_FILENO, "%llu\n", total);
    }
    at_end();
    _exit(0);  // the workers still use what destructors would free
  }
  std::fprintf(stderr, "usage: %s MODE [NUMBER], where MODE is one of:", argv[0]);
  for (const Mode& mode : modes) std::fprintf(stderr, " %s", mode.name);
  std::fputc('\n', stderr);
  return 2;
}

}  // namespace harness
