// Waits that only a runtime can report: goroutines', and those of threads that park on a word of
// their own.
#include "tests/replay/scene.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

constexpr Address kObject = 0xc000;
constexpr TaskId kGoroutine = kLightTask | 7;

// Thirty goroutines wait at line 10, and `past` others sleep at line 11.
Scene goroutines(Activity activity, double past, std::uint32_t capacity = 0, double turns = 5) {
  Scene scene;
  scene.uses({"go"})
      .asleep(1, {Call::poll, 3})
      .seen({.task = kGoroutine,
             .tasks = 30,
             .activity = activity,
             .object = kObject,
             .capacity = capacity,
             .turns = turns},
            {own("main.fetch", 10)});
  if (past > 0)
    scene.seen({.task = kGoroutine + 1, .tasks = past, .activity = Activity::timer, .turns = turns},
               {in_library("time.Sleep"), own("main.fetch", 11)});
  return scene;
}

// Asleep throughout on a word of its own, with a timeout, as on a HotSpot monitor.
void wait_for_monitor(Scene& scene, Pid tid, Address monitor, TaskId owner) {
  const Address word = 0x10000 + 0x1000 * tid;
  scene
      .asleep(tid, {.call = Call::futex, .object = word, .op = FutexOp::wait_bitset, .timed = true})
      .seen({.task = static_cast<TaskId>(tid),
             .tid = tid,
             .activity = Activity::lock,
             .object = monitor,
             .owner = owner,
             .call = Call::futex,
             .word = word},
            {own("Bank.transfer", 10 + tid)});
  scene.process().names.push_back({Call::none, monitor, {"", "heap", "Account monitor"}});
}

}  // namespace

TEST_CASE("goroutines behind a sleeping holder are level 5, with both lines") {
  const Report report = goroutines(Activity::lock, 1).report();
  CHECK(report.level == 5);
  const Finding& finding = report.findings.at(0);
  CHECK(finding.pattern == Pattern::blocked_holder);
  CHECK(finding.seconds == Approx(30));
  CHECK(finding.sites.at(0).line == 10);
  CHECK(finding.blocking_sites.at(0).line == 11);
  CHECK(finding.speedup->expected == Approx(31));
}

TEST_CASE("more goroutines past a mutex than fit in it are not its holders") {
  Scene scene = goroutines(Activity::lock, 12);
  scene.runs(2, 0, {computing(1)});
  const Finding finding = scene.report().findings.at(0);
  CHECK(finding.pattern == Pattern::long_section);
  CHECK(finding.blocking_sites.empty());
}

TEST_CASE("a stretch with many looks weighs no more than one with few") {
  const Scene queued = goroutines(Activity::lock, 1);
  Scene calm;
  calm.uses({"go"}).asleep(1, {Call::poll, 3}).process().looks = 2;
  calm.snapshot.start = 1;
  Analyzer analyzer(queued.info);
  analyzer.add(queued.snapshot);
  analyzer.add(calm.snapshot);
  CHECK(analyzer.report().findings.at(0).seconds == Approx(30));
}

TEST_CASE("one look at a passing queue of goroutines accuses nobody") {
  Scene scene = goroutines(Activity::lock, 0);
  std::erase_if(scene.process().task_samples,
                [](const TaskSample& sample) { return sample.look != 7; });
  CHECK(scene.runs(2, 0, {computing(1)}).report().level == 0);
}

TEST_CASE("a channel is a pool if as many goroutines are past it as it has room for") {
  CHECK(goroutines(Activity::receive, 4, 4).report().findings.at(0).pattern ==
        Pattern::exhausted_pool);
  CHECK(goroutines(Activity::receive, 4, 100).report().state == State::idle);
  CHECK(goroutines(Activity::receive, 0, 1).report().state == State::idle);
}

TEST_CASE(
    "goroutines that never get a lock are stuck, though more arrive, and a moving queue is not") {
  Scene scene = goroutines(Activity::lock, 0, 0, 0);
  CHECK(scene.report().state == State::stuck);
  for (TaskSample& sample : scene.process().task_samples) {
    sample.tasks += sample.look;
    sample.turns = 1;
  }
  CHECK(scene.report().state == State::stuck);
  for (TaskSample& sample : scene.process().task_samples) sample.tasks = 30;
  CHECK(scene.report().state == State::classified);
}

TEST_CASE("a scheduler's threads that wake each other are no convoy") {
  CHECK(convoy().uses({"go"}).report().findings.empty());
  Scene unknown_runtime = convoy();
  for (const Pid tid : {1, 2})
    unknown_runtime.sleeps({tid, Call::poll, 3, FutexOp::none, -1, 5000, 0, 0.01});
  CHECK(unknown_runtime.report().findings.empty());
}

TEST_CASE("samples in the scheduler are hand-offs only beside channel operations") {
  const std::string beside = GENERATE("runtime.chanrecv", "runtime.netpoll");
  Scene scene = goroutines(Activity::receive, 0);
  scene.runs(2, 0, {computing(1)}).runs_in(2, {in_library("runtime.park_m")});
  scene.runs(3, 1, {computing(1)}).runs_in(3, {in_library(beside), own("main.fetch", 10)});
  CHECK(scene.report().level == (beside == "runtime.chanrecv" ? 4 : 0));
}

TEST_CASE("a runtime whose tasks could not be read gets no clean bill") {
  const Report report = Scene().uses({"go"}).asleep(1, {Call::poll, 3}).report();
  CHECK(report.confidence < Confidence::high);
  CHECK(contains(report.summary, "out of sight"));
  Scene read = goroutines(Activity::receive, 0);
  CHECK(read.report().confidence == Confidence::high);
  read.process().tasks_hidden = true;
  CHECK(contains(read.report().summary, "out of sight"));
}

TEST_CASE("one CPU's work that moves between threads is no clean bill for unseen tasks") {
  Scene moving;
  moving.uses({"go"}).runs(1, 0, {computing(1)}, 0, 0.5).runs(2, 1, {computing(1)}, 0.5, 1);
  CHECK(contains(moving.report().summary, "out of sight"));
  CHECK(moving.report().confidence < Confidence::high);
  CHECK(plain_compute().uses({"go"}).report().confidence == Confidence::high);
}

TEST_CASE("a runtime's owners make a deadlock, named by class") {
  Scene scene;
  wait_for_monitor(scene, 1, kObject, 2);
  wait_for_monitor(scene, 2, kObject + 0x100, 1);
  const Report report = scene.uses({"jvm"}).report();
  REQUIRE(report.state == State::deadlock);
  CHECK(report.findings.at(0).cycle.at(1).lock.name == "an Account monitor in Bank.transfer");
  CHECK(report.findings.at(0).cycle.at(1).site.line == 12);
}

TEST_CASE("a parked thread's sleeps are shared out by what it was seen waiting for") {
  Scene scene;
  scene.uses({"jvm"})
      .runs(1, 0, {computing(1)})
      .sleeps({2, Call::futex, 0x9000, FutexOp::wait_bitset, 1, 100, 0, 1, 0.7})
      .seen({.task = 2,
             .tid = 2,
             .activity = Activity::lock,
             .object = kObject,
             .owner = 1,
             .turns = 1,
             .call = Call::futex,
             .word = 0x9000},
            {own("Cart.add", 5)});
  const StackId idle = scene.add_stack({own("Pool.next", 9)});
  for (TaskSample& sample : scene.process().task_samples) {
    if (sample.look >= 5)
      sample = {sample.look, 2,     2, 1, Activity::idle, 0,      0,   0,
                false,       false, 0, 0, Call::futex,    0x9000, idle};
  }
  const Report report = scene.report();
  CHECK(report.waiting.at(0).role == Role::work);
  CHECK(report.waiting.at(1).role == Role::lock);
  CHECK(report.waiting.at(1).seconds == Approx(0.2));
  CHECK(!report.longest_stall);  // the long sleep may have been the idle one
}

TEST_CASE("a queue is a pool if its wakers are past the wait, though they never wait themselves") {
  const std::string wakers_function = GENERATE("Orders.query", "Feeder.run");
  Scene scene;
  const auto parks = [&](Pid tid, Activity activity, const Stack& frames, SleepTally tally) {
    tally.tid = tid;
    tally.object = 0x10000 + 0x1000 * tid;
    scene.sleeps(tally).seen({.task = static_cast<TaskId>(tid),
                              .tid = tid,
                              .activity = activity,
                              .object = activity == Activity::timer ? 0 : kObject,
                              .turns = 1,
                              .call = Call::futex,
                              .word = tally.object},
                             frames);
  };
  for (const Pid tid : {1, 2})
    parks(tid, Activity::timer, {own(wakers_function, 11)},
          {.call = Call::futex, .count = 480, .seconds = 0.97});
  for (Pid tid = 3; tid < 33; ++tid) {
    parks(tid, Activity::receive, {own("Orders.query", 10)},
          {.call = Call::futex,
           .waker = 1 + tid % 2,
           .count = 32,
           .seconds = 1,
           .waker_asleep = 0.065,
           .waker_call = Call::futex});
  }
  const Report report = scene.uses({"jvm"}).report();
  CHECK(has(report, Pattern::exhausted_pool) == (wakers_function == "Orders.query"));
}

TEST_CASE("waits that a stalled service has too leave no confident clean bill") {
  const auto [activity, turns, words] =
      GENERATE(table<Activity, double, std::string>({{Activity::send, 5, "full queue"},
                                                     {Activity::condition, 0, "may be hung"},
                                                     {Activity::timer, 5, "may be polling"}}));
  const Report report = goroutines(activity, 0, 0, turns).report();
  CHECK(report.state == State::idle);
  CHECK(report.confidence == Confidence::medium);
  CHECK(contains(report.summary, words));
}

TEST_CASE("threads that meet at an interpreter's lock are accused only if it is busy") {
  const double cpu = GENERATE(0.1, 0.9);
  Scene scene;
  for (const Pid tid : {1, 2}) {
    scene.runs(tid, 0, {computing(1)}, (tid - 1) * cpu / 2, tid * cpu / 2)
        .sleeps({tid, Call::futex, kObject, FutexOp::wait_bitset, 3 - tid, 2000, 0, 0.15});
  }
  CHECK(scene.uses({"cpython"}).names(kObject, "the GIL").report().level == (cpu < 0.5 ? 0 : 4));
}

TEST_CASE("a runtime's pauses are shown as that") {
  Scene scene = plain_compute();
  scene.process().paused = 0.3;
  CHECK(contains(scene.report().evidence.back(), "30% of the time its runtime stops every task"));
  CHECK(!contains(scene.report().summary, "healthy"));
  CHECK(contains(scene.report().bottleneck->summary, "pauses"));
}

}  // namespace conclevel::test
