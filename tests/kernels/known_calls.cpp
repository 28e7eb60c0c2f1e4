// known-calls WAITS WAKES YIELDS THREADS: makes exactly these calls. Each thread renames itself
// once.
#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

namespace {

int word = 0;

void* rename_self(void* /*unused*/) {
  prctl(PR_SET_NAME, "renamed");
  return nullptr;
}

bool run_thread() {
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, rename_self, nullptr) != 0) return false;
  // pthread_join would add a futex wait, or not, as the scheduler pleases.
  while (pthread_tryjoin_np(thread, nullptr) != 0) usleep(1000);
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const auto count = [&](int index) { return std::strtol(argv[index], nullptr, 10); };
  for (long n = count(1); n > 0; --n) {
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, word + 1, nullptr, nullptr, 0);
  }
  for (long n = count(2); n > 0; --n) {
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
  }
  for (long n = count(3); n > 0; --n) syscall(SYS_sched_yield);
  for (long n = count(4); n > 0; --n) {
    if (!run_thread()) return 1;
  }
  return 0;
}
