#pragma once

#include <chrono>
#include <latch>
#include <thread>
#include <vector>

namespace conclevel::test {

// Runs body(index) on that many threads at once.
template <class Body>
void in_parallel(int count, Body body) {
  std::latch start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      start.arrive_and_wait();
      body(index);
    });
  }
}

// Repeats `step` for a short while, and returns how often: at least once. A fixed number of rounds
// would be too few on an idle machine, or take minutes where each costs a time slice.
template <class Step>
long for_a_while(Step step) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(150);
  long rounds = 0;
  do {
    step();
    ++rounds;
  } while (std::chrono::steady_clock::now() < end);
  return rounds;
}

// False if the condition has not come true within a minute.
template <class Condition>
bool comes_true(Condition condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

}  // namespace conclevel::test
