// How the tracer lets other threads have its CPU, under the real scheduler.
#include "src/capture/giving_way.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "conclevel/base/clock.h"
#include "tests/support/catch.h"

namespace conclevel::test {
namespace {

constexpr double kEndless = 1000;

// Changes to a thread's priority and CPUs then end with it.
template <typename Work>
void on_a_new_thread(Work work) {
  std::async(std::launch::async, work).get();
}

bool sleeps_undisturbed() {
  return usleep(20'000) == 0;
}

long switches_during_work() {
  const auto switches = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
  };
  const long before = switches();
  const double end = read_clock(CLOCK_THREAD_CPUTIME_ID) + 0.04;
  // Reading that clock lets the scheduler act, so it is read seldom.
  while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (const double pause = monotonic_now() + 0.005; monotonic_now() < pause;) {
    }
  }
  return switches() - before;
}

}  // namespace

TEST_CASE("giving way keeps a thread's nice value, and ends with its usual policy") {
  on_a_new_thread([] {
    REQUIRE(setpriority(PRIO_PROCESS, 0, 7) == 0);
    {
      GivingWay giving_way;
      giving_way.begin(kEndless);
      CHECK(sched_getscheduler(0) == SCHED_BATCH);
      CHECK(getpriority(PRIO_PROCESS, 0) == 7);
    }
    CHECK(sched_getscheduler(0) == SCHED_OTHER);
    CHECK(getpriority(PRIO_PROCESS, 0) == 7);
    CHECK(sleeps_undisturbed());
  });
}

TEST_CASE("a policy that the user chose is left alone") {
  on_a_new_thread([] {
    const sched_param none{};
    REQUIRE(sched_setscheduler(0, SCHED_IDLE, &none) == 0);
    GivingWay giving_way;
    giving_way.begin(kEndless);
    CHECK(sleeps_undisturbed());
    giving_way.end();
    CHECK(sched_getscheduler(0) == SCHED_IDLE);
  });
}

TEST_CASE("a thread that gives way yields often to one that wants its CPU") {
  on_a_new_thread([] {
    cpu_set_t here{};
    CPU_SET(sched_getcpu(), &here);
    REQUIRE(sched_setaffinity(0, sizeof here, &here) == 0);
    const std::jthread rival([](const std::stop_token& stop) {
      while (!stop.stop_requested()) sched_yield();
    });
    GivingWay giving_way;
    const long usual = switches_during_work();
    giving_way.begin(kEndless);
    CHECK(switches_during_work() > 2 * usual);
  });
}

TEST_CASE("no signal comes in an announced sleep, without patience, or once patience has run out") {
  GivingWay giving_way;
  giving_way.begin(kEndless, kEndless);
  CHECK(sleeps_undisturbed());
  giving_way.begin(0);
  CHECK(sleeps_undisturbed());

  giving_way.begin(kEndless);
  CHECK_FALSE((sleeps_undisturbed() && sleeps_undisturbed()));
  giving_way.begin(0.005);
  for (int signals = 0; !sleeps_undisturbed(); ++signals) REQUIRE(signals < 1000);
}

}  // namespace conclevel::test
