// Targets that make tracing hard.
#include <atomic>
#include <cstdlib>
#include <vector>

#include "tests/programs/program.h"

int doorbell;
int second_doorbell;

namespace {

void ring(int& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}

void main_exits_first() {
  repeat_on(1, [](int) { ring(doorbell); });
  say_ready();
  pthread_exit(nullptr);
}

// A thread other than the first runs exec, when a line comes on standard input.
void exec_on_request() {
  repeat_on(1, [](int) {
    if (std::getchar() == '\n') execl("/proc/self/exe", "faults", "after-exec", nullptr);
  });
}

void after_exec() {
  repeat_on(1, [](int) { ring(second_doorbell); });
  std::fputs("replaced\n", stderr);
}

// Nine calls in ten are on one word, and the rest on a million others.
void many_words() {
  static std::vector<int> words(1 << 20);
  repeat_on(1, [next = size_t{0}](int) mutable {
    for (int call = 0; call < 9; ++call) ring(doorbell);
    ring(words[next++ % words.size()]);
  });
}

}  // namespace

int main(int argc, char** argv) {
  return behave(argc, argv,
                {{"main-exits-first", main_exits_first},
                 {"exec-on-request", exec_on_request},
                 {"after-exec", after_exec},
                 {"many-words", many_words}});
}
