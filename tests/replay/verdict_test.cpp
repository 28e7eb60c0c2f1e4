// From findings to a verdict, and the properties that every verdict has.
#include <algorithm>
#include <set>

#include "src/analysis/phases.h"
#include "tests/replay/scene.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

Scene any_scene(unsigned seed, Address word) {
  switch (seed % 7) {
    case 0:
      return hot_mutex(seed, word);
    case 1:
      return convoy(seed, word);
    case 2:
      return shared_counter(seed, word);
    case 3:
      return spin_lock(false, seed, word);
    case 4:
      return spin_lock(true, seed, word);
    case 5:
      return needless_wakes(seed, word);
    default:
      return plain_compute(seed);
  }
}

void renumber_and_shuffle(ProcessSlice& process, std::mt19937& random) {
  const auto scramble = [&](auto& entries) {
    for (auto& entry : entries) entry.tid = 900 - entry.tid;
    std::ranges::shuffle(entries, random);
  };
  scramble(process.threads);
  scramble(process.calls);
  scramble(process.sleeps);
  scramble(process.samples);
  for (SleepTally& tally : process.sleeps) tally.waker = 900 - tally.waker;
}

Overview refresh_with(Monitor& monitor, const Scene& scene) {
  monitor.add(scene.snapshot);
  return monitor.refresh();
}

}  // namespace

TEST_CASE("shares add up, and order, addresses and idle threads do not change the level") {
  const unsigned seed = GENERATE(range(1U, 71U));
  INFO("seed " << seed);
  const Report report = any_scene(seed, 0x5000).report();
  REQUIRE(report.level);
  double shares = (report.time[Use::work] + report.time[Use::kernel] + report.time[Use::polling]) /
                  report.active;
  for (const Finding& finding : report.findings) shares += finding.share;
  CHECK(shares == Approx(1).margin(0.005));
  CHECK(report.time.total() == Approx(report.threads.size()));

  std::mt19937 random(seed);
  Scene changed = any_scene(seed, 0x7f0000000000 + 64 * Address{random()});
  for (Pid tid = 10; tid < 10 + static_cast<Pid>(random() % 100); ++tid) {
    changed.asleep(tid, {Call::futex, 0x100000 + 256 * (random() % 8), FutexOp::wait_bitset});
  }
  renumber_and_shuffle(changed.process(), random);
  CHECK(changed.report().level == report.level);
  CHECK(*changed.report().impact == Approx(*report.impact));
}

TEST_CASE("small findings are listed under level 0, and a close call has no high confidence") {
  const auto with_atomics = [](double share) {
    return Scene()
        .runs(1, 0,
              [=](int tick) {
                return (tick < 500 * share ? accessing(1, Access::atomic, 0x5000) : computing(1))
                    .sample;
              })
        .report();
  };
  CHECK(with_atomics(0.04).level == 0);
  CHECK(has(with_atomics(0.04), Pattern::uncontended_atomic));
  CHECK(with_atomics(0.105).level == 1);
  CHECK(with_atomics(0.105).confidence == Confidence::low);
  CHECK(with_atomics(0.3).confidence == Confidence::high);
}

TEST_CASE("small costs do not add up to an accusation") {
  Scene scene;
  scene.calls({1, Call::futex, 0x9000, FutexOp::wake, 100'000, 100'000}).runs(1, 0, [](int tick) {
    if (tick < 40) return calling(1, Call::futex, 0x9000).sample;
    return (tick < 70 ? accessing(1, Access::atomic, 0x5000) : computing(1)).sample;
  });
  const Report report = scene.report();
  CHECK(report.impact == Approx(0.14));
  CHECK(report.level == 0);
  CHECK(report.confidence < Confidence::high);
  CHECK(report.findings.at(0).level == 3);
}

TEST_CASE("no evidence gives no level") {
  CHECK(Scene().report().state == State::inconclusive);
  CHECK(Scene().asleep(1, {Call::sleep}).report().state == State::idle);

  Scene glimpse;
  glimpse.runs(1, 0, {computing(1)}, 0, 0.01).snapshot.seconds = 0.01;
  CHECK(contains(glimpse.report().summary, "ran too little"));

  Scene unreadable;
  unreadable.runs(1, 0, {{1, Sample{}}});
  CHECK(contains(unreadable.report().summary, "could not be read"));
  CHECK(!unreadable.report().impact);
}

TEST_CASE("under emulation only levels 3 to 5 are given") {
  auto [scene, level] = GENERATE(table<Scene, std::optional<int>>({{plain_compute(), {}},
                                                                   {hot_mutex(), {}},
                                                                   {needless_wakes(), 3},
                                                                   {convoy(), 4},
                                                                   {spin_lock(true), 5}}));
  Scene emulated = scene;
  emulated.info.emulated = true;
  CHECK(emulated.report().level == level);
}

TEST_CASE("lost samples lower the confidence") {
  Scene scene = shared_counter();
  scene.snapshot.lost.records = 500;
  CHECK(scene.report().confidence == Confidence::medium);
}

TEST_CASE("throttling is shown with its quota, and raises no level") {
  Scene scene;
  for (const Pid tid : {1, 2}) {
    scene
        .runs(tid, tid - 1,
              {accessing(0.8, Access::spin, 0x5000), accessing(0.2, Access::atomic, 0x5000)}, 0,
              0.25)
        .queued(tid, 0.75);
  }
  scene.process().quota = Quota{"/shop", 0.5, 1.5};
  const Report report = scene.report();
  CHECK(report.level == 2);
  CHECK(report.time[Use::throttled] == Approx(1.5));
  CHECK(contains(report.evidence.back(), "0.50 CPUs on cgroup /shop"));
}

TEST_CASE("counts from windows are scaled, allowing for the time that the hook took") {
  Scene scene = needless_wakes();
  scene.snapshot.call_window = 0.002;
  scene.snapshot.hook_cost = 250e-9;
  scene.process().calls.front().count = scene.process().calls.front().fruitless = 2000;
  // With time to spare, it may have kept a pace of a million calls a second, or have been slowed.
  for (Sample& sample : scene.process().samples) sample.kernel = false;
  CHECK(*scene.report().events.futex_wakes.total == Approx(2000 + 0.998 / 875e-9).epsilon(1e-3));
  // With none it was slowed: unhooked, a call takes 750 ns.
  for (Sample& sample : scene.process().samples) sample.kernel = true;
  const Events events = scene.report().events;
  CHECK(*events.futex_wakes.total == Approx(2000 + 0.998 / 750e-9).epsilon(1e-3));
  CHECK(events.futex_wakes.estimated);
  CHECK(!events.voluntary_switches.estimated);

  scene.snapshot.call_window = 0;
  scene.process().calls.clear();
  CHECK(!scene.report().events.futex_wakes.total);
}

TEST_CASE("sleeps from a window are scaled to the kernel's counters") {
  Scene scene = convoy();
  scene.snapshot.switch_window = 0.01;
  for (SleepTally& tally : scene.process().sleeps) {
    tally.count /= 125;
    tally.seconds /= 90;
  }
  CHECK(scene.report().findings.at(0).seconds == Approx(convoy().report().findings.at(0).seconds));
}

TEST_CASE("one lock at the same cost is one phase, whatever its level in a short stretch") {
  const auto phases_after = [](const char* second_lock, double second_impact) {
    PhaseLog log;
    for (int second = 0; second < 4; ++second) {
      const bool later = second >= 2;
      Report stretch{.seconds = 1,
                     .state = State::classified,
                     .level = later ? 2 : 4,
                     .impact = later ? second_impact : 0.75,
                     .confidence = Confidence::high};
      stretch.findings.emplace_back().object.name = later ? second_lock : "cache";
      log.add(second, stretch);
    }
    return log.phases().size();
  };
  CHECK(phases_after("cache", 0.85) == 0);
  CHECK(phases_after("cache", 0.3) == 2);
  CHECK(phases_after("journal", 0.85) == 2);
}

TEST_CASE("a program that changes midway shows its phases") {
  Analyzer analyzer(Scene().info);
  double start = 0;
  for (Scene scene : {plain_compute(), plain_compute(2), convoy(), convoy(2)}) {
    scene.snapshot.start = start++;
    analyzer.add(scene.snapshot);
    if (start == 2) CHECK(analyzer.report().phases.empty());
  }
  const Report report = analyzer.report();
  REQUIRE(report.phases.size() == 2);
  CHECK(report.phases[0].level == 0);
  CHECK(report.phases[1].level == 4);
  CHECK(report.phases[1].start == 2);
  CHECK(report.phases[1].seconds == 2);
  CHECK(report.confidence < Confidence::high);
}

TEST_CASE(
    "in top a brief disturbance does not move a level, and a change does by the second refresh") {
  Monitor monitor(Scene().info);
  const auto level_after = [&](const Scene& scene) {
    return refresh_with(monitor, scene).processes.at(0).report.level;
  };
  Scene blip;
  for (const Pid tid : {1, 2})
    blip.runs(tid, tid - 1, {accessing(0.14, Access::atomic, 0x5000), computing(0.86)});
  REQUIRE(blip.report().level == 2);
  CHECK(level_after(plain_compute()) == 0);
  CHECK(level_after(blip) == 0);
  CHECK(level_after(plain_compute()) == 0);
  level_after(convoy());
  CHECK(level_after(convoy()) == 4);
}

TEST_CASE("top notices when a dormant process stirs") {
  Monitor monitor(Scene().info);
  Scene dormant;
  dormant.asleep(1, {Call::sleep});
  for (int second = 0; second < 4; ++second) {
    dormant.snapshot.start = second;
    const Report report = refresh_with(monitor, dormant).processes.at(0).report;
    CHECK(report.state == State::idle);
    CHECK(report.started + report.seconds == second + 1);
  }
  CHECK(refresh_with(monitor, needless_wakes()).processes.at(0).report.level == 3);
}

TEST_CASE("top judges a process that hardly wakes less often, unless it wakes to wait for a lock") {
  const Call call = GENERATE(Call::sleep, Call::futex);
  Monitor monitor(Scene().info);
  Scene dozing;
  dozing.asleep(1, {call});
  dozing.process().threads.at(0).voluntary = 1;
  dozing.process().threads.at(0).running = 1e-5;
  std::set<double> ends;
  for (int second = 0; second < 20; ++second) {
    dozing.snapshot.start = second;
    const Report report = refresh_with(monitor, dozing).processes.at(0).report;
    REQUIRE(report.state == State::idle);
    CHECK(report.started + report.seconds > second + 1 - 5);
    ends.insert(report.started + report.seconds);
  }
  CHECK((call == Call::sleep ? ends.size() <= 5 : ends.size() == 20));
}

TEST_CASE("top ranks by time lost, keeps two users of a PID apart, and lets the exited go") {
  Scene both = plain_compute();
  both.process().exited = true;
  ProcessSlice later = convoy().process();
  later.born = 2;
  both.snapshot.processes.push_back(later);
  Monitor monitor(both.info);
  const Overview overview = refresh_with(monitor, both);
  REQUIRE(overview.processes.size() == 2);
  CHECK(overview.processes[0].report.level == 4);
  CHECK(overview.processes[1].report.level == 0);
  CHECK(overview.processes[1].exited);

  both.snapshot.processes = {later};
  for (int refresh = 0; refresh < 3; ++refresh) refresh_with(monitor, both);
  CHECK(refresh_with(monitor, both).processes.size() == 1);
}

}  // namespace conclevel::test
