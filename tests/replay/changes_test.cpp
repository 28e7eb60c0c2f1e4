// Targets that change under the trace.
#include "tests/replay/scene.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

Report report_after(const std::vector<Scene>& seconds) {
  Analyzer analyzer(seconds.front().info);
  for (const Scene& scene : seconds) analyzer.add(scene.snapshot);
  return analyzer.report();
}

}  // namespace

TEST_CASE("a deadlock stays one when its process is killed while the hooks are rationed") {
  Scene hung = hot_mutex(1, 0x700000);
  hung.asleep(3, {Call::futex, 0x5000, FutexOp::wait, 2, false, 0, 0, 4})
      .asleep(4, {Call::futex, 0x6000, FutexOp::wait, 2, false, 0, 0, 3});
  Scene killed;
  killed.snapshot.switch_window = 0.1;
  killed.process().exited = true;
  for (const Pid tid : {1, 2, 3, 4}) killed.thread(tid).state = ThreadState::exited;
  CHECK(report_after({hung, killed}).state == State::deadlock);
}

TEST_CASE("a busy 32-bit process among others leaves no level") {
  Scene scene = plain_compute();
  scene.process().narrow = true;
  scene.snapshot.processes.push_back(
      {.pid = 99, .born = 1, .name = "sh", .threads = {{.tid = 99, .alive = 1}}});
  CHECK(scene.report().state == State::inconclusive);
  CHECK(contains(scene.report().summary, "32-bit"));
}

TEST_CASE("a frozen process is stopped, whatever its threads were waiting for") {
  Scene scene;
  scene.asleep(1, {Call::futex, 0x5000, FutexOp::wait, 2, false, 0, 0, 2}).asleep(2, {Call::sleep});
  for (const Pid tid : {1, 2}) scene.thread(tid).state = ThreadState::stopped;
  CHECK(contains(scene.report().summary, "is stopped"));
}

TEST_CASE("memory that is put to a new use has its latest name, with a note") {
  const Report report =
      report_after({hot_mutex().names(0x5000, "old_lock"), hot_mutex().names(0x5000, "new_lock")});
  CHECK(report.findings.at(0).object.name == "new_lock");
  CHECK(contains(report.notes.at(0), "new use"));
}

TEST_CASE("a lock is named however many other words were before it") {
  Scene fresh_words = plain_compute();
  for (Address word = 0; word < 20'000; ++word) fresh_words.names(0x100000 + 64 * word, "scratch");
  const Report report = report_after({fresh_words, convoy().names(0x5000, "turn")});
  CHECK(report.findings.at(0).object.name == "turn");
}

}  // namespace conclevel::test
