// The role of each wait, and the patterns of services that lose their throughput by waiting.
#include "tests/replay/scene.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

constexpr Address kMutex = 0x5000;

Role role_of_most(const Report& report) {
  return report.waiting.at(0).role;
}

Frame in_module(const std::string& module, const std::string& function) {
  return {.function = function, .module = module, .offset = 0x100};
}

Scene asleep_on_two(const Stack& frames, std::uint32_t value = 2) {
  Scene scene;
  return scene.asleep(1, {Call::poll, 3})
      .asleep(2, {.call = Call::futex,
                  .object = kMutex,
                  .op = FutexOp::wait,
                  .value = value,
                  .stack = scene.add_stack(frames)});
}

// Four threads sleep in a loop, and work for `cpu` seconds between them.
Scene sleeping_in_loop(bool retry, double cpu, int threads = 4) {
  Scene scene;
  const StackId stack = scene.add_stack({in_library("nanosleep"), own("take_turn", 20)});
  for (Pid tid = 1; tid <= threads; ++tid) {
    scene.runs(tid, 0, {computing(1)}, (tid - 1) * cpu / threads, tid * cpu / threads)
        .sleeps({tid, Call::sleep, 0, FutexOp::none, -1, 100, 0, 1 - cpu / threads});
    scene.thread(tid).wait = OpenWait{.call = Call::sleep, .stack = stack, .retry = retry};
  }
  return scene;
}

}  // namespace

TEST_CASE("a computing holder makes a long section, with what it does and for how long") {
  const Report report = ring({}).report();
  CHECK(report.level == 4);
  const Finding& finding = report.findings.at(0);
  CHECK(finding.pattern == Pattern::long_section);
  CHECK(finding.sites.at(0).line == 10);
  CHECK(finding.work_sites.at(0).function == "price_basket");
  CHECK(*finding.busy_share > 0.95);
  CHECK(*finding.hold_seconds == Approx(0.002).epsilon(0.05));
  CHECK(report.waiting.at(0).waiters == Approx(7));
  CHECK(report.waiting.at(0).finding == 0);
  CHECK(!has(hot_mutex().report(), Pattern::long_section));
}

TEST_CASE("waits behind a preempted holder are put down to the CPUs, and no clean bill is given") {
  Scene scene = ring({.threads = 3});
  for (const Pid tid : {1, 2, 3}) scene.queued(tid, 0.7);
  const Report report = scene.report();
  CHECK(report.level == 0);
  CHECK(report.confidence < Confidence::high);
  CHECK(contains(report.summary, "may hide a lock"));
}

TEST_CASE("a long-held mutex is no companion of a hand-off in the same function") {
  Scene scene = ring({});
  scene.runs(20, 1, {calling(1, Call::futex, 0x90000)}, 0, 0.02)
      .sleeps({20, Call::futex, 0x90000, FutexOp::wait_bitset, 1, 2000, 0, 0.98})
      .stack(20, StackRole::sleep, Call::futex, 0x90000, {own("checkout", 3)});
  CHECK(scene.report().findings.at(0).pattern == Pattern::long_section);
}

TEST_CASE("a queue for a scarce thing is a cost although each waiter has a word of its own") {
  const int size = GENERATE(1, 4);
  const Report report =
      ring({.threads = 16, .size = size, .holder_sleeps_in = Call::read, .on_mutex = false})
          .report();
  CHECK(report.level == 5);
  REQUIRE(report.findings.size() == 1);
  CHECK(report.findings[0].pattern ==
        (size == 1 ? Pattern::blocked_holder : Pattern::exhausted_pool));
  CHECK(role_of_most(report) == (size == 1 ? Role::lock : Role::pool));
}

TEST_CASE("workers that rouse each other from within their own wait are not a pool") {
  Scene scene = ring({.threads = 16, .size = 4, .holder_sleeps_in = Call::read, .on_mutex = false});
  for (ObjectStack& taken : scene.process().object_stacks) {
    if (taken.role == StackRole::wake) taken.stack = scene.add_stack({own("checkout", 10)});
  }
  CHECK(scene.report().findings.empty());
}

TEST_CASE("the stages of a pipeline that wait at one place are not a pool") {
  Scene scene = ring({.threads = 4, .size = 2, .holder_sleeps_in = Call::read, .on_mutex = false});
  REQUIRE(has(scene.report(), Pattern::exhausted_pool));
  for (SleepTally& tally : scene.process().sleeps) {
    if (tally.tid == 4) tally.waker = -1;  // the ring is cut
  }
  CHECK(scene.report().findings.empty());
}

TEST_CASE("one flush that serves many waiters is I/O, and no lock") {
  Scene scene = ring({.holder_sleeps_in = Call::flush, .on_mutex = false});
  REQUIRE(has(scene.report(), Pattern::blocked_holder));
  for (SleepTally& tally : scene.process().sleeps) tally.count /= tally.call == Call::flush ? 6 : 1;
  const Report report = scene.report();
  CHECK(role_of_most(report) == Role::io);
  CHECK(report.bottleneck->kind == Limit::io);
}

TEST_CASE("an idle thread's long sleep is no stall of a lock at the same place") {
  Scene scene = ring({.holder_sleeps_in = Call::read, .on_mutex = false});
  scene.sleeps({20, Call::futex, 0x900000, FutexOp::wait_bitset, 21, 1, 0, 0.9, 1.7})
      .stack(20, StackRole::sleep, Call::futex, 0x900000, {in_library("wait"), own("checkout", 10)})
      .thread(21);
  CHECK(scene.report().longest_stall->seconds < 0.02);
}

TEST_CASE("a wait for the value 2 is stuck only with a second witness") {
  CHECK(asleep_on_two({in_library("pthread_mutex_lock"), own("save", 3)})
            .uses({"glibc"})
            .report()
            .state == State::stuck);
  CHECK(asleep_on_two({own("Spin::lock", 3)}).report().state == State::stuck);
  CHECK(asleep_on_two({in_library("syscall"), own("next_job", 3)}).report().state == State::idle);
  CHECK(asleep_on_two({in_library("syscall"), in_module("libtbb.so.12", "")})
            .uses({"tbb"})
            .report()
            .state == State::idle);
  const Stack stripped{in_module("shop", "")};
  CHECK(asleep_on_two(stripped).report().state == State::inconclusive);
  CHECK(asleep_on_two(stripped).uses({"musl"}).report().state == State::idle);  // a join
  CHECK(asleep_on_two(stripped, 0x80000010).uses({"musl"}).report().state == State::stuck);
}

TEST_CASE("a runtime's names hold for that runtime alone") {
  const Stack frames{in_library("std::sys::sync::rwlock::futex::RwLock::read_contended"),
                     own("tip", 3)};
  CHECK(asleep_on_two(frames, 7).uses({"rust"}).report().state == State::stuck);
  CHECK(asleep_on_two(frames, 7).uses({"glibc"}).report().state == State::idle);
}

TEST_CASE("sleeping and looking again is polling only among threads that compete") {
  const Report report = sleeping_in_loop(true, 0.3).report();
  CHECK(report.level == 5);
  CHECK(report.findings.at(0).pattern == Pattern::sleep_polling);
  CHECK(role_of_most(report) == Role::poll);
  CHECK(sleeping_in_loop(true, 0.96).report().level == 0);  // it is never free
  CHECK(sleeping_in_loop(false, 0.3).report().level == 0);
  CHECK(sleeping_in_loop(true, 0.3, 1).report().level == 0);
  CHECK(sleeping_in_loop(true, 0.01).report().state == State::idle);
}

TEST_CASE("a sleep inside a scheduler's task is a blocked worker, and outside one it is not") {
  const std::string caller =
      GENERATE("tokio::runtime::scheduler::multi_thread::worker::Context::run_task",
               "tokio::runtime::blocking::pool::Task::run");
  Scene scene;
  scene.uses({"tokio", "rust"})
      .sleeps({1, Call::sleep, 0, FutexOp::none, -1, 450, 0, 0.95})
      .stack(1, StackRole::sleep, Call::sleep, 0,
             {in_library("nanosleep"), own("call_back_end", 30), in_library(caller)});
  const Report report = scene.report();
  if (contains(caller, "run_task")) {
    CHECK(report.findings.at(0).pattern == Pattern::blocked_worker);
    CHECK(report.findings.at(0).sites.at(0).line == 30);
  } else {
    CHECK(contains(report.summary, "out of sight"));
    CHECK(report.confidence < Confidence::high);
  }
}

TEST_CASE("libuv's pool is exhausted only while none of its threads is free") {
  const int threads = GENERATE(4, 16);
  Scene scene;
  const StackId in_job =
      scene.add_stack({in_library("open"), in_library("uv__fs_work"), in_library("worker")});
  const StackId idle = scene.add_stack({in_library("uv_cond_wait"), in_library("worker")});
  for (Pid tid = 1; tid <= threads; ++tid) {
    scene.asleep(tid, tid <= 4 ? OpenWait{.call = Call::other, .stack = in_job}
                               : OpenWait{.call = Call::futex, .object = kMutex, .stack = idle});
  }
  const Report report = scene.uses({"node"}).report();
  REQUIRE(has(report, Pattern::exhausted_pool) == (threads == 4));
  if (threads == 4) CHECK(contains(report.findings[0].advice, "UV_THREADPOOL_SIZE"));
}

TEST_CASE("a pool that grows on demand is exhausted only if its jobs are seen to end") {
  const std::string waker = GENERATE("tokio::runtime::task::harness::Harness<T,S>::complete",
                                     "tokio::sync::mpsc::Sender::blocking_send");
  const Frame job = in_library("tokio::runtime::blocking::pool::Task::run");
  Scene scene;
  scene.uses({"tokio", "rust"})
      .sleeps({1, Call::sleep, 0, FutexOp::none, -1, 450, 0, 0.98})
      .stack(1, StackRole::sleep, Call::sleep, 0, {own("call_back_end", 30), job})
      .sleeps({2, Call::poll, 3, FutexOp::none, 1, 450, 0, 0.98})
      .stack(1, StackRole::wake, Call::poll, 3, {in_library(waker), job});
  CHECK(has(scene.report(), Pattern::exhausted_pool) == waker.ends_with("complete"));
}

TEST_CASE("an event that wakes every epoll set is a herd, and one that wakes one is not") {
  const bool all = GENERATE(true, false);
  Scene scene;
  for (Pid tid = 1; tid <= 16; ++tid) {
    SleepTally tally{tid, Call::poll, static_cast<Address>(tid + 10), FutexOp::none, -1, 2000,
                     0,   0.95};
    tally.together = all && tid > 1 ? tally.count : 0;
    scene
        .runs(tid, 0, {calling(0.8, Call::poll, tally.object), computing(0.2)}, (tid - 1) * 0.05,
              tid * 0.05)
        .sleeps(tally)
        .stack(tid, StackRole::sleep, Call::poll, tally.object, {own("serve", 5)});
  }
  const Report report = scene.report();
  REQUIRE(has(report, Pattern::thundering_herd) == all);
  if (all) CHECK(contains(report.findings[0].advice, "EPOLLEXCLUSIVE"));
}

TEST_CASE("a System V semaphore call for each operation is level 3") {
  Scene scene;
  scene.runs(1, 0, {calling(0.7, Call::semaphore, 9), computing(0.3)})
      .calls({1, Call::semaphore, 9, FutexOp::none, 1'000'000});
  CHECK(scene.report().level == 3);
}

TEST_CASE("the shards of one lock are one finding, and locks with other names are not") {
  const std::string second = GENERATE("shards[1].lock", "audit_lock");
  Scene scene = ring({.holder_sleeps_in = Call::read});
  const auto move_half = [](auto& entry) {
    if (entry.call == Call::futex && entry.tid > 4) entry.object += 0x100;
  };
  std::ranges::for_each(scene.process().sleeps, move_half);
  std::ranges::for_each(scene.process().object_stacks, move_half);
  const Report report =
      scene.names(kMutex, "shards[0].lock").names(kMutex + 0x100, second).report();
  CHECK(report.findings.size() == (second == "audit_lock" ? 2 : 1));
}

TEST_CASE("an unfair lock is advised only where hand-over is seen to be fair") {
  CHECK(contains(convoy().report().findings.at(0).advice, "unfair"));
  CHECK(!contains(convoy().uses({"jvm"}).report().findings.at(0).advice, "unfair"));
  CHECK(!contains(ring({}).report().findings.at(0).advice, "unfair"));
}

TEST_CASE("a lock inside a library says whose it is, and under which function") {
  Scene scene = ring({});
  Frame inside = in_module("libshop.so.1", "shop_alloc");
  inside.library = true;
  for (ObjectStack& taken : scene.process().object_stacks) {
    if (taken.role == StackRole::sleep)
      taken.stack =
          scene.add_stack({in_library("pthread_mutex_lock"), inside, own("checkout", 10)});
  }
  const Finding finding = scene.report().findings.at(0);
  CHECK(finding.evidence.back() == "The lock is inside libshop.so.1, under shop_alloc.");
  CHECK(contains(finding.advice, "libshop.so.1's own"));
}

TEST_CASE("a few per cent of a CPU is level 0 without twenty samples") {
  Scene scene;
  scene.runs(1, 0, {computing(1)}, 0, 0.03)
      .queued(1, 0.03)
      .sleeps({1, Call::poll, 3, FutexOp::none, -1, 400, 0, 0.94});
  CHECK(scene.report().level == 0);
  CHECK(scene.report().confidence == Confidence::low);
}

TEST_CASE("an idle parent of busy children says so") {
  Scene scene;
  scene.asleep(1, {Call::poll}).snapshot.rivals = {{200, "worker", 400, true}};
  CHECK(contains(scene.report().summary, "--children"));
  scene.snapshot.rivals[0].descendant = false;
  CHECK(!contains(scene.report().summary, "--children"));
}

TEST_CASE("every second asleep is in the list of waits, whatever the verdict") {
  Scene scene = GENERATE(
      ring({}), convoy(), sleeping_in_loop(false, 0.01),
      ring({.threads = 100, .size = 10, .holder_sleeps_in = Call::read, .on_mutex = false}));
  double slept = 0;
  for (const SleepTally& tally : scene.process().sleeps) slept += tally.seconds;
  double listed = 0;
  for (const Waiting& waiting : scene.report().waiting) listed += waiting.seconds;
  CHECK(listed == Approx(slept));
}

}  // namespace conclevel::test
