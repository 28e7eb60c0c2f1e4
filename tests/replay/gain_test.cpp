// The bottleneck and the gain, also on more CPUs than a test machine has.
#include "tests/replay/scene.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

double gain_in(const Scene& scene) {
  return scene.report().bottleneck->speedup->expected;
}

// Thread 2 is always busy. Threads 1 and 3 work for these shares, and wait for it.
Scene pipeline(double first, double last, int cpus, const std::string& waits_in = "wait") {
  Scene scene;
  scene.info.cpus = cpus;
  scene.runs(2, 1, {computing(1)}).runs_in(2, {own("compress", 40)}).thread(2).name = "packer";
  for (const auto& [tid, busy] : {std::pair{1, first}, {3, last}}) {
    const Address word = 0x5000 * tid;
    scene.runs(tid, 0, {computing(1)}, 0, busy)
        .sleeps({tid, Call::futex, word, FutexOp::wait_bitset, 2, 500, 0, 1 - busy})
        .stack(tid, StackRole::sleep, Call::futex, word, {own(waits_in, 5)})
        .thread(tid)
        .name = tid == 1 ? "reader" : "writer";
  }
  return scene;
}

}  // namespace

TEST_CASE("a long section's gain is the least of its tasks and the CPUs") {
  const auto [threads, cpus, gain, next] = GENERATE(table<int, int, double, Limit>(
      {{8, 2, 2, Limit::cpu}, {8, 64, 8, Limit::thread}, {250, 64, 64, Limit::cpu}}));
  const Report report = ring({.threads = threads, .cpus = cpus}).report();
  const Bottleneck& bottleneck = *report.bottleneck;
  CHECK(bottleneck.kind == Limit::lock);
  CHECK(bottleneck.finding == 0);
  CHECK(bottleneck.next == next);
  CHECK(bottleneck.speedup->expected == Approx(gain).epsilon(0.03));
  CHECK(bottleneck.speedup->low < gain);
  CHECK(bottleneck.speedup->high > gain);
  CHECK(contains(bottleneck.summary, "mostly in price_basket (scene.cpp:88)"));
}

TEST_CASE("affinity, a quota and other programs lower the CPUs' ceiling") {
  Scene scene = ring({.threads = 50, .cpus = 64});
  scene.process().cpus = 16;
  CHECK(gain_in(scene) == Approx(16).epsilon(0.03));
  scene.snapshot.machine_busy = 1 + 56;
  CHECK(gain_in(scene) == Approx(8).epsilon(0.03));
  scene.snapshot.machine_busy = 1;
  scene.process().quota = Quota{"/shop", 4};
  CHECK(gain_in(scene) == Approx(4).epsilon(0.03));
  CHECK(scene.report().bottleneck->next == Limit::quota);
}

TEST_CASE("a fix that cannot gain says so") {
  const Report report = ring({.cpus = 1}).report();
  CHECK(report.bottleneck->kind == Limit::cpu);
  CHECK(!report.bottleneck->speedup);
  CHECK(contains(report.findings.at(0).advice, "no more throughput, since the CPUs are full"));
}

TEST_CASE("a pool's gain is its waiters', and its range allows for a weaker back end") {
  const Report report = ring({.threads = 400,
                              .size = 50,
                              .hold = 0.005,
                              .holder_sleeps_in = Call::read,
                              .on_mutex = false,
                              .cpus = 64})
                            .report();
  CHECK(report.level == 5);
  CHECK(report.bottleneck->kind == Limit::pool);
  CHECK(report.bottleneck->speedup->expected == Approx(8).epsilon(0.03));
  CHECK(report.bottleneck->speedup->low < ring({.cpus = 64}).report().bottleneck->speedup->low);
}

TEST_CASE("a slow stage is the limit until the next one is, and is not called healthy") {
  const Report report = pipeline(0.1, 0.25, 64).report();
  CHECK(report.level == 0);
  CHECK(!contains(report.summary, "healthy"));
  CHECK(report.waiting.at(0).role == Role::queue);
  const Bottleneck& bottleneck = *report.bottleneck;
  CHECK(bottleneck.kind == Limit::thread);
  CHECK(bottleneck.threads == std::vector<Pid>{2});
  CHECK(bottleneck.sites.at(0).function == "compress");
  CHECK(bottleneck.speedup->expected == Approx(4));
  CHECK(gain_in(pipeline(0.1, 0.25, 2)) == Approx(2 / 1.35).epsilon(0.02));

  const WaitGraph::Node& awaited = report.graph.nodes.at(report.graph.edges.at(0).to);
  CHECK(awaited.name == "packer");
  CHECK(awaited.limit);
  CHECK(report.graph.edges.at(0).waiters == Approx(0.9));
}

TEST_CASE("uneven work before a barrier gains the ratio of the slowest to the mean") {
  const Report report = pipeline(0.25, 0.25, 64, "barrier_wait").report();
  CHECK(report.bottleneck->kind == Limit::imbalance);
  CHECK(report.bottleneck->speedup->expected == Approx(2));
}

TEST_CASE("a service that waits for its requests keeps up, and full CPUs are the limit") {
  Scene scene;
  scene.runs(1, 0, {computing(1)}, 0, 0.6)
      .sleeps({1, Call::poll, 3, FutexOp::none, -1, 900, 0, 0.4});
  CHECK(scene.report().bottleneck->kind == Limit::demand);
  CHECK(!scene.report().bottleneck->speedup);
  CHECK(plain_compute().report().bottleneck->kind == Limit::cpu);
  CHECK(!Scene().report().bottleneck);
}

TEST_CASE("the next level's calibrated cost is put back") {
  Scene scene = shared_counter();
  const double built_in = gain_in(scene);
  scene.info.costs.contended_ns = 14;
  CHECK(gain_in(scene) == Approx(1 / (0.1 + 0.9 / 2)).epsilon(0.05));
  CHECK(built_in > 3);
}

TEST_CASE("on 64 CPUs, hundreds of threads get the verdicts that two do") {
  constexpr int kCpus = 64;
  const auto crowd = [](const std::function<Doing(Pid)>& besides_work) {
    Scene scene;
    scene.info.cpus = kCpus;
    for (Pid tid = 1; tid <= kCpus; ++tid)
      scene.runs(tid, tid - 1, {besides_work(tid), computing(0.5)}, 0, 0.2);
    for (Pid tid = 100; tid < 500; ++tid)
      scene.asleep(tid, {Call::futex, 0x80000, FutexOp::wait_bitset});
    return scene.report();
  };
  const auto atomics_at = [&](Address stride) {
    return crowd(
        [=](Pid tid) { return accessing(0.5, Access::atomic, 0x5000 + stride * (tid - 1)); });
  };
  CHECK(atomics_at(0).findings.at(0).pattern == Pattern::true_sharing);
  CHECK(atomics_at(8).findings.at(0).pattern == Pattern::false_sharing);
  CHECK(atomics_at(128).level == 1);
  CHECK(atomics_at(128).findings.size() == 1);
  const Report plain = crowd([](Pid) { return computing(0.5); });
  CHECK(plain.level == 0);
  CHECK(plain.waiting.at(0).waiters == Approx(400));
}

TEST_CASE("the timeline keeps all the time in a bounded number of steps") {
  const Scene scene = ring({.threads = 2});
  Analyzer analyzer(scene.info);
  for (int second = 0; second < 130; ++second) analyzer.add(scene.snapshot);
  const Timeline timeline = analyzer.report().timeline;
  CHECK(timeline.ends.size() == 65);
  CHECK(timeline.ends.back() == Approx(130));
  REQUIRE(timeline.rows.size() == 1);
  for (const TimeSplit& step : timeline.rows[0].steps) CHECK(step[Use::level4] == Approx(2));
}

}  // namespace conclevel::test
