// Subjects that push the tracer's limits. They speak the protocol of the accuracy corpus.
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <utility>
#include <vector>

#include "accuracy/programs/harness.h"

using namespace harness;

// The finding that must stay first, whatever else goes on.
alignas(128) pthread_mutex_t planted_lock;

namespace {

// The kernel hands a priority-inheriting mutex from sleeper to sleeper: a convoy at one address,
// whose eight threads outweigh the one that makes the noise.
void plant_hot_lock() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
  pthread_mutex_init(&planted_lock, &attributes);
  threads(8, [](int) {
    pthread_mutex_lock(&planted_lock);
    compute(1);
    pthread_mutex_unlock(&planted_lock);
  });
}

// Wakes every two seconds, like a pool's worker with a keep-alive timeout.
void* doze(void* /*unused*/) {
  int word = 0;
  const timespec timeout{2, 0};
  for (;;) syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &timeout);
}

void many_threads() {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 * 1024);
  for (int i = 0; i < argument; ++i) {
    pthread_t thread;
    errno = pthread_create(&thread, &small, doze, nullptr);
    if (errno != 0) fail("pthread_create");
  }
  plant_hot_lock();
}

void many_addresses() {
  static std::vector<int> words(argument);
  helper([] {
    for (int& word : words) syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
  });
  plant_hot_lock();
}

void thread_churn() {
  helper([] { std::thread([] {}).join(); });
  plant_hot_lock();
}

void bystander() {
  threads(1, [](int) { syscall(SYS_getppid); });
}

// An operation is 1 ns of system calls at their usual speed, which is that of the median batch in
// the 10 ms or so before. That takes out the CPU's changing speed, and keeps in interrupts,
// preemptions and a hook's short windows. A hook that stayed attached would not show.
void levelled_bystander() {
  using namespace std::chrono;
  helper([&done = tally(0)] {
    static nanoseconds usual{};
    std::array<nanoseconds, 4096> batches{};
    auto last = steady_clock::now();
    for (nanoseconds& batch : batches) {
      for (int call = 0; call < 25; ++call) syscall(SYS_getppid);
      const auto now = steady_clock::now();
      batch = now - std::exchange(last, now);
      done.add(usual.count());
    }
    auto* const median = batches.begin() + batches.size() / 2;
    std::nth_element(batches.begin(), median, batches.end());
    usual = *median;
  });
}

// An operation is 100 us on a CPU with no interruption: the thread reads the clock in a loop, and
// leaves out the gaps. How fast the CPU happens to be, which a neighbour changes, plays no part.
void uninterrupted() {
  using namespace std::chrono;
  threads(2, [](int) {
    auto last = steady_clock::now();
    for (nanoseconds kept{}; kept < 100us;) {
      const auto now = steady_clock::now();
      if (now - last < 1us) kept += now - last;
      last = now;
    }
  });
}

// Keeps a timer due within half a millisecond on every CPU. It wakes no thread and records nothing.
void near_timers() {
  perf_event_attr timer{};
  timer.size = sizeof timer;
  timer.type = PERF_TYPE_SOFTWARE;
  timer.config = PERF_COUNT_SW_CPU_CLOCK;
  timer.sample_period = 503'000;
  // Samples that count would make perf stop the timer of a CPU without ticks.
  timer.exclude_idle = 1;
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed) && syscall(SYS_perf_event_open, &timer, -1, cpu, -1, 0) < 0) {
      fail("perf_event_open");
    }
  }
}

void fork_storm() {
  threads(2, [](int) {
    const pid_t child = fork();
    if (child == 0) _exit(0);
    waitpid(child, nullptr, 0);
  });
}

// Processes that wake every five seconds.
void crowd() {
  for (int i = 0; i < argument; ++i) {
    const pid_t child = fork();
    if (child < 0) fail("fork");
    if (child > 0) continue;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) sleep(5);
  }
}

// Five processes a second, each of which computes for 2 ms and lives for 3 s: long enough to get a
// row in `top`, and so to leave something behind if that leaks.
void churning_crowd() {
  crowd();
  helper([] {
    if (fork() == 0) {
      compute(2000);
      execlp("sleep", "sleep", "3", nullptr);
      _exit(1);
    }
    usleep(200000);
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  return serve(argc, argv,
               {
                   {"threads", many_threads},
                   {"addresses", many_addresses},
                   {"thread-churn", thread_churn},
                   {"bystander", bystander},
                   {"levelled-bystander", levelled_bystander},
                   {"uninterrupted", uninterrupted},
                   {"near-timers", near_timers},
                   {"fork-storm", fork_storm},
                   {"crowd", crowd},
                   {"churning-crowd", churning_crowd},
               });
}
