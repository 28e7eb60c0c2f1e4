#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <latch>
#include <string_view>
#include <thread>
#include <utility>

// What the programs that live tests trace have in common. Each takes one behaviour's name, starts
// its threads, says "ready", and runs until it is killed. A comment `site: NAME` marks a line that
// a test expects to be blamed.

// Some nanoseconds of arithmetic for each step.
inline void compute(long steps) {
  std::uint64_t state = 1;
  for (long step = 0; step < steps; ++step) {
    state = state * 6364136223846793005 + 1;
    asm volatile("" : "+r"(state));
  }
}

inline void nap(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

// The scheduler may leave two busy threads on one CPU for a long time, where they share nothing.
inline void pin(int index) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  index %= CPU_COUNT(&allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed) || index-- > 0) continue;
    CPU_ZERO(&allowed);
    CPU_SET(cpu, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
}

// Starts threads that each repeat `step(index)` for ever, and returns once all are running.
template <typename Step>
void repeat_on(int threads, Step step, int first_cpu = 0) {
  auto* started = new std::latch(threads);  // never freed: a thread may still be inside it
  for (int index = 0; index < threads; ++index) {
    std::thread([=]() mutable {
      pin(first_cpu + index);
      started->count_down();
      for (;;) step(index);
    }).detach();
  }
  started->wait();
}

inline void say_ready() {
  std::fputs("ready\n", stderr);
}

using Behaviour = std::pair<std::string_view, void (*)()>;

inline int behave(int argc, char** argv, std::initializer_list<Behaviour> behaviours) {
  for (const auto& [name, start] : behaviours) {
    if (argc < 2 || name != argv[1]) continue;
    start();
    say_ready();
    for (;;) pause();
  }
  std::fputs("no such behaviour\n", stderr);
  return 2;
}
