// Threads and cache lines.
#include <array>
#include <atomic>
#include <vector>

#include "tests/programs/program.h"

struct alignas(128) Stats {
  std::atomic<long> hits;
  std::atomic<long> misses;
};
Stats stats;
alignas(128) std::atomic<long> generation;
alignas(128) std::atomic<bool> has_work;

namespace {

void neighbours() {
  repeat_on(2, [](int index) {
    if (index == 0) {
      ++stats.hits;  // site: hits
    } else {
      ++stats.misses;  // site: misses
    }
  });
}

void one_writer() {
  repeat_on(1, [](int) { ++generation; });
  // Nothing but reads, so they take the reader's time even where the two CPUs share a cache and the
  // line costs nothing to move.
  const auto read = [](int) {
#pragma GCC unroll 16
    for (int again = 0; again < 16; ++again) asm volatile("" : : "r"(generation.load()));
  };
  repeat_on(1, read, 1);
}

void fill_in_chunks() {
  constexpr size_t kChunk = 1 << 16;
  static std::vector<int> array(2 * kChunk);
  repeat_on(2, [](int index) {
    volatile int* chunk = &array[index * kChunk];
    for (size_t at = 0; at < kChunk; ++at) chunk[at] = chunk[at] + 1;
  });
}

// Both threads hammer one word, but never at the same time.
void taking_turns() {
  static std::atomic<int> turn;
  repeat_on(2, [](int index) {
    while (turn.load() != index) nap(1);
    for (int step = 0; step < 4'000'000; ++step) ++generation;
    turn = 1 - index;
  });
}

void poller() {
  repeat_on(1, [](int) {
    while (!has_work.load(std::memory_order_acquire)) {
    }
    nap(1);
  });
}

}  // namespace

int main(int argc, char** argv) {
  return behave(argc, argv,
                {{"neighbours", neighbours},
                 {"one-writer", one_writer},
                 {"fill-in-chunks", fill_in_chunks},
                 {"taking-turns", taking_turns},
                 {"poller", poller}});
}
