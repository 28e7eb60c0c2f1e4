// No time is counted twice or lost, whatever the order of the rules.
#include <filesystem>

#include "conclevel/export/json.h"
#include "conclevel/store/recording.h"
#include "src/analysis/classify.h"
#include "tests/replay/scene.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

constexpr Address kLock = 0x5000;

struct Wordless {
  Advice advice(const Subject& subject) const;
};
struct Adviceless {
  std::vector<std::string> evidence(const Subject& subject) const;
};
struct Whole : Wordless, Adviceless {};
static_assert(!Explained<Wordless> && !Explained<Adviceless> && Explained<Whole>);

void check_any_order(const Evidence& evidence, const TraceInfo& info, std::mt19937& random) {
  const std::string expected = to_json(classify(evidence, info, info.pid));
  auto rules = kRules;
  std::ranges::shuffle(rules, random);
  CHECK(to_json(classify(evidence, info, info.pid, rules)) == expected);
}

}  // namespace

TEST_CASE("shuffled rules give the same report") {
  std::mt19937 random(1);
  for (const auto& file : std::filesystem::directory_iterator(source("tests/fixtures/release-1"))) {
    if (file.path().extension() != ".rec") continue;
    INFO(file.path().stem());
    RecordingReader reader(file.path());
    Evidence evidence;
    while (const auto entry = reader.next()) {
      const auto& snapshot = std::get<Snapshot>(*entry);
      accumulate(evidence, snapshot, snapshot.processes);
    }
    check_any_order(evidence, reader.info(), random);
  }
  for (const Scene& scene :
       {ring({}), ring({.holder_sleeps_in = Call::read}), hot_mutex(), spin_lock(true)}) {
    Evidence evidence;
    accumulate(evidence, scene.snapshot, scene.snapshot.processes);
    for (int round = 0; round < 10; ++round) check_any_order(evidence, scene.info, random);
  }
}

TEST_CASE("a mutex with a rare second user is uncontended") {
  Scene scene;
  scene.runs(1, 0, {accessing(0.6, Access::atomic, kLock), computing(0.4)})
      .runs(2, 1, {accessing(0.01, Access::atomic, kLock), computing(0.99)}, 0, 0.4)
      .calls({2, Call::futex, kLock, FutexOp::wait, 100, 90, 0, 0, 100})
      .calls({1, Call::futex, kLock, FutexOp::wake, 100, 90, 0, 10})
      .sleeps({2, Call::futex, kLock, FutexOp::wait, 1, 10, 10, 0.0002})
      .stack(2, StackRole::sleep, Call::futex, kLock, {own("Table::lock", 8)});
  const Report report = scene.report();
  CHECK(report.level == 1);
  CHECK(report.time[Use::level2] < 0.1);
}

TEST_CASE("false sharing beside a lock's word is a finding of its own") {
  Scene scene = hot_mutex();
  scene.info.cpus = 4;
  for (const Pid tid : {3, 4})
    scene.runs(tid, tid - 1,
               {accessing(0.9, Access::store, kLock + 16 * (tid - 1), 0x3000), computing(0.1)});
  const Report report = scene.report();
  REQUIRE(report.findings.size() == 2);
  CHECK(has(report, Pattern::false_sharing));
  CHECK(has(report, Pattern::contended_lock));
  CHECK(report.findings[0].seconds + report.findings[1].seconds ==
        Approx(report.time[Use::level2]));
}

TEST_CASE("thread churn is charged for the mmap_lock waits that it takes") {
  Scene scene;
  scene.runs(1, 0, {calling(1, Call::thread)}, 0, 0.5)
      .runs(kBriefThreads, 1, {computing(1)}, 0, 0.1)
      .sleeps({1, Call::memory, 0, FutexOp::none, -1, 3000, 0, 0.4});
  scene.process().events.threads = 20'000;
  const double without = scene.report().findings.at(0).seconds;
  scene.calls(
      {.tid = 1, .call = Call::kernel_lock, .object = kMmapLock, .count = 3000, .seconds = 0.4});
  REQUIRE(scene.report().findings.size() == 1);
  CHECK(scene.report().findings[0].seconds == Approx(without + 0.4));
}

TEST_CASE("what counts as a tiny item follows the calibrated cost of a switch") {
  Scene scene;
  scene.runs(1, 0, {computing(1)}, 0, 0.1)
      .runs(2, 1, {calling(0.3, Call::futex, kLock), computing(0.7)}, 0, 0.8)
      .sleeps({2, Call::futex, kLock, FutexOp::wait_bitset, 1, 10'000, 0, 0.2});
  CHECK(has(scene.report(), Pattern::handoff));
  scene.info.costs.switch_ns = 4000;
  CHECK(!has(scene.report(), Pattern::handoff));
}

}  // namespace conclevel::test
