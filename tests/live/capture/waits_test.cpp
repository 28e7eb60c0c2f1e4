// That every wait is accounted for, with its stack and its waker.
#include "tests/live/capture/captured.h"

namespace conclevel::test {
namespace {

bool has_frame(const std::vector<Snapshot>& slices, const std::string& function) {
  return std::ranges::any_of(all_of(slices, &ProcessSlice::stacks), [&](const Stack& stack) {
    return std::ranges::count(stack, function, &Frame::function) > 0;
  });
}

}  // namespace

TEST_CASE("sockets that many threads read leave room for other waits, and for their stacks") {
  const Changing target("many-sockets");
  const auto slices = slices_of({.pids = {target.pid()}, .exact = true}, 1);
  Count sleeps = 0;
  Count lost = 0;
  for (const SleepTally& tally : all_of(slices, &ProcessSlice::sleeps)) sleeps += tally.count;
  for (const Snapshot& snapshot : slices) lost += snapshot.lost.sleeps;
  CHECK(sleeps > 5000);
  CHECK(lost < sleeps / 100);
  bool found = false;
  for (const Snapshot& snapshot : slices) {
    const ProcessSlice& process = snapshot.processes.at(0);
    for (const ObjectStack& taken : process.object_stacks) {
      found |=
          taken.call == Call::sleep && taken.stack != 0 &&
          std::ranges::count(process.stacks[taken.stack - 1], "rare_nap", &Frame::function) > 0;
    }
  }
  CHECK(found);
}

TEST_CASE("sleeps on a pipe and on a file lock are credited to the other traced process") {
  const Changing target("two-processes");
  const auto slices = slices_of({.pids = {target.pid()}, .children = true, .exact = true}, 0.5);
  std::map<Call, Count> sleeps;
  std::map<Call, Count> by_other;
  for (const Snapshot& snapshot : slices) {
    REQUIRE(snapshot.processes.size() == 2);
    for (size_t own = 0; own < 2; ++own) {
      const std::vector<ThreadSlice>& others = snapshot.processes[1 - own].threads;
      for (const SleepTally& tally : snapshot.processes[own].sleeps) {
        sleeps[tally.call] += tally.count;
        by_other[tally.call] +=
            tally.count * std::ranges::count(others, tally.waker, &ThreadSlice::tid);
      }
    }
  }
  for (const Call call : {Call::read, Call::file_lock}) {
    CHECK(sleeps[call] > 10);
    CHECK(by_other[call] > sleeps[call] * 0.9);
  }
  CHECK(by_other[Call::sleep] == 0);
}

TEST_CASE("io_uring's own thread is not taken to be in its creator's call") {
  const Changing target("io-ring");
  const ProcessSlice process = slices_of({.pids = {target.pid()}}, 0.2).back().processes.at(0);
  const auto worker = std::ranges::find_if(
      process.threads, [](const ThreadSlice& thread) { return thread.name.starts_with("iou-"); });
  REQUIRE(worker != process.threads.end());
  CHECK(worker->wait.value().call == Call::sleep);
  CHECK(worker->wait.value().object != 0);
  CHECK(worker->wait.value().stack == 0);
}

TEST_CASE("an idle master's busy worker is named, although it mostly sleeps") {
  const Changing master("idle-master");
  const std::vector<Rival> rivals = slices_of({.pids = {master.pid()}}, 0.5).back().rivals;
  const auto worker = std::ranges::find(rivals, true, &Rival::descendant);
  REQUIRE(worker != rivals.end());
  CHECK(worker->name == "changes");
}

TEST_CASE("in top, a process whose threads wait for each other gets stacks without being opened") {
  const Child target({built("conclevel-workload"), "blocked-holder", "--threads", "4", "--seconds",
                      "300", "--ready"});
  target.await("ready");
  CHECK(has_frame(slices_of({.pids = {target.pid()}, .combined = false}, 1), "main"));
}

}  // namespace conclevel::test
