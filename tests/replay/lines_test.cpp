// The detectors that read samples: for each, a scene where it fires and a near miss.
#include "tests/replay/scene.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

constexpr Address kLine = 0x5000;

Report two_threads(const Doing& first, const Doing& second) {
  return Scene()
      .runs(1, 0, {first, computing(1 - first.share)})
      .runs(2, 1, {second, computing(1 - second.share)})
      .report();
}

// Each thread is on a new element at each tick, the second `apart` bytes after the first.
Report sweeping(Address apart) {
  Scene scene;
  for (const Pid tid : {1, 2}) {
    scene.runs(tid, tid - 1, [=](int tick) {
      return accessing(1, Access::store, kLine + 64 * (tick % 200) + (tid - 1) * apart).sample;
    });
  }
  return scene.report();
}

}  // namespace

TEST_CASE("atomics are contended on one word or one line, and not on two lines") {
  const Doing first = accessing(0.9, Access::atomic, kLine);
  const auto [address, level, pattern] = GENERATE(table<Address, int, Pattern>({
      {kLine, 2, Pattern::true_sharing},
      {kLine + 8, 2, Pattern::false_sharing},
      {kLine + 128, 1, Pattern::uncontended_atomic},
  }));
  const Report report = two_threads(first, accessing(0.9, Access::atomic, address));
  CHECK(report.level == level);
  CHECK(report.confidence == Confidence::high);
  REQUIRE(report.findings.size() == 1);
  CHECK(report.findings[0].pattern == pattern);
}

TEST_CASE("a line that passes from one thread to the next is not contended") {
  const Doing adding = accessing(1, Access::atomic, kLine);
  CHECK(Scene().runs(1, 0, {adding}, 0, 0.5).runs(2, 1, {adding}, 0.5, 1).report().level == 1);
  CHECK(Scene().runs(1, 0, {adding}, 0, 0.5).runs(2, 0, {adding}, 0.5, 1).report().level == 1);
}

TEST_CASE("a thread that only passes by does not make another's line contended") {
  CHECK(two_threads(accessing(0.9, Access::atomic, kLine), accessing(0.01, Access::atomic, kLine))
            .level == 1);
  CHECK(two_threads(accessing(0.9, Access::atomic, kLine), accessing(0.01, Access::spin, kLine))
            .level == 1);
}

TEST_CASE("readers contend with a writer, but not with each other") {
  const Doing reading = accessing(0.6, Access::load, kLine);
  CHECK(has(two_threads(accessing(0.6, Access::store, kLine), reading), Pattern::true_sharing));
  CHECK(two_threads(reading, reading).findings.empty());
}

TEST_CASE("plain stores are false sharing only on one line") {
  const Doing first = accessing(0.5, Access::store, kLine);
  const Report report = two_threads(first, accessing(0.5, Access::store, kLine + 4));
  CHECK(report.level == 2);
  CHECK(report.findings.at(0).line_map.size() == 2);
  CHECK(two_threads(first, accessing(0.5, Access::store, kLine + 64)).level == 0);
}

TEST_CASE("threads that sweep an array side by side share falsely, and far apart do not") {
  CHECK(has(sweeping(4), Pattern::false_sharing));
  CHECK(sweeping(4).confidence < Confidence::high);
  CHECK(sweeping(64 * 100).findings.empty());
}

TEST_CASE("spinning is level 2 for a running holder and 5 for a queued one") {
  CHECK(spin_lock(false).report().summary.starts_with("a contended lock"));
  CHECK(spin_lock(false).report().level == 2);
  CHECK(spin_lock(true).report().level == 5);
  CHECK(spin_lock(true).report().findings.at(0).pattern == Pattern::preempted_spin);
}

TEST_CASE("a spin lock that is stalled some of the time pays at both levels") {
  constexpr double stalled = 0.4;
  Scene scene;
  for (const Pid tid : {1, 2}) {
    const Doing spinning = accessing(0.8, Access::spin, kLine + 4, 0x2000);
    scene.runs(tid, tid - 1, {spinning, accessing(0.2, Access::atomic, kLine)}, 0, 1 - stalled);
  }
  scene.runs(1, 0, {accessing(1, Access::spin, kLine + 4, 0x2000)}, 1 - stalled, 1)
      .queued(2, stalled);
  const Report report = scene.report();
  CHECK(report.level == 2);
  CHECK(report.confidence == Confidence::medium);
  CHECK(report.findings.at(1).pattern == Pattern::preempted_spin);
  CHECK(report.time[Use::level5] == Approx(stalled).margin(0.01));
  CHECK(report.time[Use::level2] == Approx(2 * (1 - stalled)).margin(0.01));
}

TEST_CASE("a poller that is stalled some of the time gets a note, and no level") {
  Scene scene;
  scene.runs(1, 0, {accessing(1, Access::spin, kLine)})
      .runs(2, 1, {computing(1)}, 0, 0.7)
      .queued(2, 0.3);
  const Report report = scene.report();
  CHECK(report.level == 0);
  CHECK(contains(report.notes.at(0), "About 30% of the spinning"));
}

TEST_CASE("oversubscribed compute, and a poller with a CPU of its own, are not level 5") {
  Scene scene;
  scene.runs(1, 0, {accessing(1, Access::spin, kLine)});
  CHECK(scene.report().level == 0);
  CHECK(scene.report().time[Use::polling] == Approx(1));
  scene.runs(2, 1, {computing(1)}, 0, 0.5)
      .queued(2, 0.5)
      .runs(3, 1, {computing(1)}, 0.5, 1)
      .queued(3, 0.5);
  CHECK(scene.report().level == 0);
}

TEST_CASE("the process that takes the spinners' CPUs is named") {
  Scene scene = spin_lock(true);
  scene.snapshot.rivals = {{77, "encoder", 500}};
  CHECK(scene.report().findings.at(0).evidence.back() ==
        "Meanwhile encoder (pid 77) keeps 1.0 CPUs busy.");
  for (const Pid tid : {1, 2, 3, 4}) scene.process().switches.push_back({tid, false, 77, 100});
  CHECK(scene.report().findings.at(0).evidence.back() ==
        "They compete for the CPUs with encoder (pid 77).");
}

}  // namespace conclevel::test
