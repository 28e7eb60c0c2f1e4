// The detectors of waits: for each, a scene where it fires and a near miss where it must not.
#include "tests/replay/scene.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

constexpr Address kWord = 0x5000;
constexpr Address kOtherWord = 0x9000;

// Thread 1 wakes the others, which sleep this often and run for `cpu` seconds in all.
Scene fed_workers(int workers, Count sleeps, double cpu, Count woken_per_wake) {
  Scene scene;
  const Count wakes = workers * sleeps / woken_per_wake;
  scene.runs(1, 0, {calling(0.5, Call::futex, kWord), computing(0.5)}, 0, 0.2)
      .calls({1, Call::futex, kWord, FutexOp::wake, wakes, 0, 0, workers * sleeps});
  for (Pid tid = 2; tid < 2 + workers; ++tid) {
    const double each = cpu / workers;
    const double switching = std::min(0.9, sleeps * 10e-6 / each);
    scene
        .runs(tid, 1, {calling(switching, Call::futex, kWord), computing(1 - switching)},
              (tid - 2) * each, (tid - 1) * each)
        .calls({tid, Call::futex, kWord, FutexOp::wait_bitset, sleeps})
        .sleeps({tid, Call::futex, kWord, FutexOp::wait_bitset, 1, sleeps, 0, 1 - each});
  }
  return scene;
}

// Thread 2 waits nearly all the time for thread 1, which is itself asleep in this call.
Scene behind_a_sleeper(bool on_mutex, Call call) {
  Scene scene;
  const FutexOp op = on_mutex ? FutexOp::wait : FutexOp::wait_bitset;
  scene.sleeps({1, call, 0, FutexOp::none, -1, 100, 0, 0.99})
      .sleeps({2, Call::futex, kWord, op, 1, 100, on_mutex ? 100U : 0U, 0.99, 0.01, 0.98, call})
      .stack(1, StackRole::sleep, call, 0, {in_library("nanosleep"), own("save", 30)})
      .stack(1, StackRole::wake, Call::futex, kWord, {in_library("unlock"), own("save", 31)});
  return scene;
}

OpenWait mutex_wait(Address word, Pid owner, bool timed = false) {
  return {Call::futex, word, FutexOp::wait, 2, timed, 0, 0, owner};
}

Scene yielding(Count switching, double queued) {
  Scene scene;
  for (const Pid tid : {1, 2}) {
    scene.runs(tid, tid - 1, {calling(0.9, Call::yield), computing(0.1)}, 0, 1 - queued)
        .yields(tid, 500'000, switching)
        .queued(tid, queued, 0);
  }
  return scene;
}

}  // namespace

TEST_CASE("a hot mutex is level 2 for all its system calls") {
  const Report report = hot_mutex().names(kWord, "table.lock").report();
  CHECK(report.level == 2);
  CHECK(report.confidence == Confidence::high);
  CHECK(report.summary == "a contended lock on table.lock");
  CHECK(report.findings.at(0).waits->slept_share == Approx(0.005));
}

TEST_CASE("a mutex whose every operation makes a call is level 3") {
  Scene scene = hot_mutex();
  for (Sample& sample : scene.process().samples) {
    if (sample.access == Access::atomic)
      sample = {sample.time, sample.tid, sample.cpu, false, Call::none, Access::none};
  }
  CHECK(scene.report().level == 3);
}

TEST_CASE("a lock handed on through sleeps is a convoy, and its two words are one object") {
  Scene scene = convoy();
  scene.process().sleeps.back().object += 4;
  scene
      .stack(1, StackRole::sleep, Call::futex, kWord,
             {in_library("pthread_cond_wait"), own("take", 8)})
      .stack(2, StackRole::wake, Call::futex, kWord,
             {in_library("pthread_cond_signal"), own("give", 17)});
  const Report report = scene.report();
  CHECK(report.level == 4);
  REQUIRE(report.findings.size() == 1);
  const Finding& finding = report.findings[0];
  CHECK(finding.pattern == Pattern::lock_convoy);
  CHECK(finding.sites.at(0).line == 8);
  CHECK(finding.holder_sites.at(0).line == 17);
  CHECK(finding.object.name == "object used in take");
  CHECK(finding.waits->p50 == Approx(20e-6));
}

TEST_CASE("a convoy stays one although a thread had the lock to itself for a while") {
  Scene scene = convoy();
  scene.runs(1, 0, {accessing(0.6, Access::atomic, kWord), computing(0.4)}, 0.5, 0.8);
  CHECK(scene.report().level == 4);
}

TEST_CASE("a fair lock stays a convoy while a hypervisor keeps one of its threads away") {
  // With the fewer sleeps, the time spent alone would pass for work between them.
  const Count sleeps = GENERATE(3000, 1200);
  Scene scene;
  for (const Pid tid : {1, 2}) {
    const Doing alone = accessing(0.6, Access::atomic, kOtherWord);
    scene.runs(tid, tid - 1, {calling(0.4, Call::futex, kWord), alone}, 0.3 * tid, 0.3 * tid + 0.25)
        .calls({tid, Call::futex, kWord, FutexOp::wait_bitset, sleeps})
        .calls({tid, Call::futex, kWord, FutexOp::wake, sleeps, 0, 0, sleeps})
        .sleeps({tid, Call::futex, kWord, FutexOp::wait_bitset, 3 - tid, sleeps, 0, 0.25});
  }
  scene.snapshot.machine_busy = 0.5;
  CHECK(scene.report().level != 4);  // with the CPUs its own, the fast path is the lock's nature

  scene.snapshot.machine_stolen = 0.8;
  const Report report = scene.report();
  CHECK(report.level == 4);
  CHECK(report.confidence == Confidence::medium);
}

TEST_CASE("under steal, a long queue is a convoy if it is often empty, and not if it never is") {
  const auto level_when_asleep = [](double asleep) {
    Scene scene;
    for (const Pid tid : {1, 2, 3, 4}) {
      const Doing alone = accessing(0.4, Access::atomic, kOtherWord);
      const double from = 0.2 * (tid - 1);
      scene.runs(tid, tid % 2, {calling(0.6, Call::futex, kWord), alone}, from, from + 0.2)
          .calls({tid, Call::futex, kWord, FutexOp::wait_bitset, 5000})
          .calls({tid, Call::futex, kWord, FutexOp::wake, 5000, 0, 0, 5000})
          .sleeps({tid, Call::futex, kWord, FutexOp::wait_bitset, tid % 4 + 1, 5000, 0, asleep});
    }
    scene.snapshot.machine_busy = scene.snapshot.machine_stolen = 0.8;
    return scene.report().level;
  };
  CHECK(level_when_asleep(0.5) == 4);
  CHECK(level_when_asleep(0.75) == 2);  // one thread keeps the lock while the others sleep
}

TEST_CASE(
    "a hypervisor's steal lowers confidence where threads have to meet, and not in a convoy") {
  const auto under_steal = [](Scene scene) {
    scene.snapshot.machine_busy = scene.snapshot.machine_stolen = 1;
    return scene.report();
  };
  CHECK(under_steal(hot_mutex()).confidence == Confidence::low);
  CHECK(contains(under_steal(hot_mutex()).notes.at(0), "hypervisor took 50%"));
  CHECK(under_steal(convoy()).confidence == Confidence::high);
}

TEST_CASE("waiters' own words are one lock if they wait at one place, and hand-offs if not") {
  const int second_line = GENERATE(8, 20);
  Scene scene;
  for (const Pid tid : {1, 2}) {
    const Address mine = tid == 1 ? kWord : kOtherWord;
    scene.runs(tid, tid - 1, {calling(0.9, Call::futex, mine), computing(0.1)}, 0, 0.5)
        .sleeps({tid, Call::futex, mine, FutexOp::wait_bitset, 3 - tid, 25'000, 0, 0.5})
        .stack(tid, StackRole::sleep, Call::futex, mine, {own("wait", tid == 1 ? 8 : second_line)});
  }
  const Report report = scene.report();
  CHECK(report.level == 4);
  CHECK(report.findings.size() == (second_line == 8 ? 1 : 2));
  CHECK(report.findings.at(0).pattern ==
        (second_line == 8 ? Pattern::lock_convoy : Pattern::handoff));
}

TEST_CASE("threads that meet now and then are neither a convoy nor proven healthy") {
  Scene scene;
  for (const Pid tid : {1, 2}) {
    scene.runs(tid, tid - 1, {computing(1)}, 0, 0.7)
        .sleeps({tid, Call::futex, kWord, FutexOp::wait_bitset, 3 - tid, 50, 0, 0.3});
  }
  const Report report = scene.report();
  CHECK(report.level == 0);
  CHECK(report.time[Use::unclassified] == Approx(0.6));
  CHECK(report.confidence < Confidence::high);
}

TEST_CASE("wakes that find nobody are level 3, unless they are rare") {
  CHECK(needless_wakes().report().findings.at(0).pattern == Pattern::syscall_per_op);
  CHECK(needless_wakes().report().level == 3);
  CHECK(!has(hot_mutex().report(), Pattern::syscall_per_op));
  CHECK(plain_compute().calls({1, Call::futex, kWord, FutexOp::wake, 500, 500}).report().level ==
        0);
}

TEST_CASE("writes that wake nobody are level 3 on an eventfd, and ordinary I/O on a file") {
  const std::string kind = GENERATE("eventfd", "/var/log/shop");
  Scene scene;
  scene.runs(1, 0, {calling(0.9, Call::write, 3), computing(0.1)});
  scene.process().names = {{Call::write, 3, {"", kind}}};
  CHECK(scene.report().level == (kind == "eventfd" ? 3 : 0));
}

TEST_CASE("tiny items are hand-offs, and millisecond ones leave idle workers") {
  const Report tiny = fed_workers(1, 40'000, 0.5, 1).report();
  CHECK(tiny.level == 4);
  CHECK(tiny.findings.at(0).pattern == Pattern::handoff);
  CHECK(!tiny.longest_stall);
  const Report large = fed_workers(4, 100, 0.8, 1).report();
  CHECK(large.level == 0);
  CHECK(large.time[Use::idle] == Approx(3.2));
}

TEST_CASE("a broadcast is a herd only if the woken have nothing to do") {
  CHECK(fed_workers(16, 3'000, 0.8, 16).report().findings.at(0).pattern ==
        Pattern::thundering_herd);
  CHECK(!has(fed_workers(16, 3'000, 0.8, 1).report(), Pattern::thundering_herd));
  CHECK(!has(fed_workers(16, 20, 0.8, 16).report(), Pattern::thundering_herd));
}

TEST_CASE("a descriptor woken from outside is I/O, however often") {
  const Pid waker = GENERATE(1, -1);
  Scene scene;
  scene.runs(1, 0, {calling(1, Call::write, 4)}, 0, 0.3)
      .runs(2, 1, {calling(1, Call::read, 3)}, 0, 0.4)
      .sleeps({2, Call::read, 3, FutexOp::none, waker, 40'000, 0, 0.6});
  CHECK(scene.report().level == (waker == 1 ? 4 : 0));
}

TEST_CASE("a sleeping holder is level 5, but a sleeping producer or leader is idleness") {
  const Report report = behind_a_sleeper(true, Call::sleep).report();
  CHECK(report.level == 5);
  CHECK(report.findings.at(0).pattern == Pattern::blocked_holder);
  CHECK(report.findings.at(0).blocking_sites.at(0).line == 30);
  CHECK(behind_a_sleeper(false, Call::sleep).report().state == State::idle);
  CHECK(behind_a_sleeper(true, Call::poll).report().state == State::idle);
}

TEST_CASE("a rare stall is shown, and leaves the level alone") {
  Scene scene = plain_compute();
  scene.sleeps({3, Call::futex, kWord, FutexOp::wait, 1, 1, 1, 0.1, 0.1, 0.1, Call::sleep})
      .stack(3, StackRole::sleep, Call::futex, kWord, {own("Table::lock", 8)});
  const Report report = scene.report();
  CHECK(report.level == 0);
  REQUIRE(report.longest_stall);
  CHECK(report.longest_stall->seconds == 0.1);
  CHECK(report.longest_stall->tid == 3);
}

TEST_CASE("a cycle of lock waits is a deadlock, a chain is stuck, and timed waits are neither") {
  Scene scene;
  scene.asleep(1, mutex_wait(kWord, 2)).asleep(2, mutex_wait(kOtherWord, 1));
  CHECK(scene.report().state == State::deadlock);
  CHECK(scene.report().findings.at(0).cycle.size() == 2);
  CHECK(!scene.report().level);
  scene.asleep(2, {Call::sleep});
  CHECK(scene.report().state == State::stuck);
  scene.asleep(1, mutex_wait(kWord, 2, true)).asleep(2, mutex_wait(kOtherWord, 1, true));
  CHECK(scene.report().state == State::inconclusive);
}

TEST_CASE("a hang is stuck although the lock was busy before, and a killed deadlock stays one") {
  const bool cycle = GENERATE(false, true);
  Analyzer analyzer(Scene().info);
  analyzer.add(hot_mutex().snapshot);
  Scene hung;
  hung.asleep(1, mutex_wait(kWord, 2))
      .asleep(2, cycle ? mutex_wait(kOtherWord, 1) : OpenWait{Call::sleep});
  for (int second = 1; second <= 3; ++second) {
    hung.thread(1).wait->age = second;
    analyzer.add(hung.snapshot);
  }
  Scene killed;
  killed.process().exited = true;
  for (const Pid tid : {1, 2}) killed.thread(tid).state = ThreadState::exited;
  analyzer.add(killed.snapshot);
  CHECK(analyzer.report().state == (cycle ? State::deadlock : State::stuck));
}

TEST_CASE("parked threads that wake each other now and then are unclassified, not idle") {
  Scene scene;
  for (const Pid tid : {1, 2}) {
    const Address mine = tid == 1 ? kWord : kOtherWord;
    scene.runs(tid, tid - 1, {computing(1)}, 0, 0.5)
        .sleeps({tid, Call::futex, mine, FutexOp::wait_bitset, 3 - tid, 500, 0, 0.5})
        .stack(tid, StackRole::sleep, Call::futex, mine, {own("park", 8)});
  }
  CHECK(scene.report().time[Use::unclassified] == Approx(1));
  CHECK(scene.report().confidence == Confidence::low);
}

TEST_CASE("a condition variable whose counter rests at 2 is idle") {
  CHECK(Scene().asleep(1, {Call::futex, kWord, FutexOp::wait_bitset, 2}).report().state ==
        State::idle);
}

TEST_CASE("a yield's level depends on what it switches to") {
  CHECK(yielding(20, 0.002).report().level == 3);
  CHECK(yielding(50'000, 0.02).report().level == 3);
  CHECK(yielding(500'000, 0.5).report().level == 4);
  CHECK(yielding(150, 0.5).report().level == 5);
  // Compute that yields politely on a crowded machine waits for nothing.
  Scene polite;
  polite.runs(1, 0, {calling(0.01, Call::yield), computing(0.99)}, 0, 0.5)
      .yields(1, 150, 150)
      .queued(1, 0.5, 0);
  CHECK(polite.report().level == 0);
  // Nor is it a stall if the threads that run meanwhile are getting on with the lock.
  Scene crowded;
  for (const Pid tid : {1, 2, 3, 4}) {
    const double from = tid <= 2 ? 0 : 0.5;
    crowded
        .runs(tid, tid % 2, {calling(0.3, Call::yield), accessing(0.7, Access::atomic, kWord)},
              from, from + 0.5)
        .yields(tid, 500, 500)
        .queued(tid, 0.5, 0);
  }
  CHECK(crowded.report().level == 2);
}

TEST_CASE("creating threads is churn only when the tasks are tiny") {
  const double creating = GENERATE(0.8, 0.02);
  Scene scene;
  scene.runs(1, 0, {calling(creating, Call::thread), computing(1 - creating)}, 0, 0.5)
      .runs(kBriefThreads, 1, {calling(creating, Call::none), computing(1 - creating)}, 0, 0.5);
  scene.process().events.threads = creating > 0.5 ? 20'000 : 600;
  CHECK(scene.report().level == (creating > 0.5 ? 4 : 0));
}

TEST_CASE("waits for a kernel lock count, and unrelated kernel time does not") {
  Scene scene;
  for (const Pid tid : {1, 2}) scene.runs(tid, tid - 1, {calling(1, Call::memory)}, 0, 0.6);
  CHECK(scene.report().level == 0);
  for (const Pid tid : {1, 2}) {
    scene.sleeps({tid, Call::memory, 0, FutexOp::none, -1, 300, 0, 0.4})
        .calls({.tid = tid,
                .call = Call::kernel_lock,
                .object = kMmapLock,
                .count = 300,
                .seconds = 0.4});
  }
  const Report report = scene.report();
  CHECK(report.level == 4);
  CHECK(report.findings.at(0).object.name == "mmap_lock");
  CHECK(report.time[Use::io] == Approx(0).margin(1e-9));
}

TEST_CASE("sleeps that time out are idleness, unless a runtime says that they wait for a lock") {
  Scene scene;
  scene.runs(1, 0, {computing(1)})
      .sleeps({2, Call::futex, kWord, FutexOp::wait_bitset, -1, 190, 0, 0.97})
      .names(kWord, "_PyRuntime+424");
  CHECK(scene.report().level == 0);
  scene.process().runtimes = {"cpython"};
  CHECK(scene.report().level == 5);
  CHECK(scene.report().findings.at(0).object.name == "the GIL");
}

TEST_CASE("many minor words that are only together a contended lock give no sure verdict") {
  const Address words = GENERATE(1, 100);
  Scene scene;
  for (const Pid tid : {1, 2}) {
    scene.runs(tid, tid - 1, [&](int tick) {
      const Address word = kWord + 256 * (tick / 4 % words);
      return (tick % 4 == 0   ? accessing(1, Access::atomic, word)
              : tick % 4 == 1 ? calling(1, Call::futex, word)
                              : computing(1))
          .sample;
    });
    for (Address word = kWord; word < kWord + 256 * words; word += 256) {
      const Count calls = 100'000 / words;
      scene.calls({tid, Call::futex, word, FutexOp::wait, calls, calls, 0, 0, calls})
          .calls({tid, Call::futex, word, FutexOp::wake, calls, calls});
    }
  }
  const Report report = scene.report();
  CHECK(report.findings.at(0).pattern == Pattern::contended_lock);
  CHECK(report.findings.at(0).confidence == (words == 1 ? Confidence::high : Confidence::medium));
}

TEST_CASE("calls spread over very many words add up") {
  Scene scene;
  scene.runs(1, 0, [](int tick) { return calling(1, Call::futex, kWord + 256 * tick).sample; });
  for (Address word = 0; word < 40'000; ++word) {
    scene.calls({1, Call::futex, kWord + 256 * word, FutexOp::wake, 50, 50});
  }
  const Report report = scene.report();
  CHECK(report.level == 3);
  CHECK(report.findings.at(0).object.name == "many futex words");
  CHECK(report.events.futex_wakes.total == 2'000'000);
}

}  // namespace conclevel::test
