// calls ROUNDS [PER_SECOND]: makes a known number of calls, at a steady rate if one is given, and
// exits. Each round is three futex waits, three futex wakes and one yield.
#include <cstdlib>

#include "tests/programs/program.h"

namespace {

constexpr int kCallsPerRound = 7;

void make_calls() {
  static int word;
  static int other;
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, nullptr);
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 1, nullptr, nullptr, ~0);
  syscall(SYS_futex, &word, FUTEX_TRYLOCK_PI_PRIVATE, 0, nullptr);
  syscall(SYS_futex, &word, FUTEX_UNLOCK_PI_PRIVATE);
  syscall(SYS_futex, &word, FUTEX_WAKE, 1);
  syscall(SYS_futex, &word, FUTEX_CMP_REQUEUE_PRIVATE, 1, 1, &other, 0);
  sched_yield();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const long rounds = std::atol(argv[1]);
  const double per_second = argc > 2 ? std::atof(argv[2]) : 0;
  const auto start = std::chrono::steady_clock::now();
  for (long round = 0; round < rounds; ++round) {
    make_calls();
    if (per_second == 0) continue;
    const std::chrono::duration<double> due((round + 1) * kCallsPerRound / per_second);
    while (std::chrono::steady_clock::now() - start < due) compute(100);
  }
}
