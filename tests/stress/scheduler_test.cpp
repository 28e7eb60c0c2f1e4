#include "workloads/scheduler/scheduler.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "tests/stress/threads.h"
#include "tests/support/catch.h"
#include "workloads/scheduler/function_task.h"
#include "workloads/scheduler/streaming_task.h"

namespace conclevel::test {
namespace {

using namespace workloads;

bool all_once(const std::vector<int>& counts) {
  return std::all_of(counts.begin(), counts.end(), [](int count) { return count == 1; });
}

// Marks its first element, and leaves the rest to two children, for which it may or may not wait.
class TreeTask final : public Task {
 public:
  TreeTask(std::span<int> marks, bool waits) : marks_(marks), waits_(waits) {}

 private:
  void run(Scheduler& scheduler) override {
    ++marks_.front();
    const std::span<int> rest = marks_.subspan(1);
    for (std::span<int> half : {rest.first(rest.size() / 2), rest.subspan(rest.size() / 2)}) {
      if (half.empty()) continue;
      scheduler.spawn(*children_.emplace_back(std::make_unique<TreeTask>(half, waits_)), this);
    }
    if (!waits_) return;
    for (const auto& child : children_) scheduler.wait(*child);
    children_.clear();  // the scheduler must not touch a task that is done
  }

  std::span<int> marks_;
  bool waits_;
  std::vector<std::unique_ptr<TreeTask>> children_;
};

}  // namespace

TEST_CASE("a deque is a stack to its owner and a queue to thieves") {
  std::vector<int> items(100);
  StealingDeque<int> deque;
  for (int& item : items) deque.push(&item);
  for (int i = 0; i < 50; ++i) {
    REQUIRE(deque.steal() == &items[i]);
    REQUIRE(deque.pop() == &items[99 - i]);
  }
  CHECK(deque.pop() == nullptr);
  CHECK(deque.steal() == nullptr);
}

TEST_CASE("every item leaves a deque exactly once") {
  // Short bursts fight over the last item; long ones make the deque grow under the thieves.
  const std::size_t burst = GENERATE(1, 2, 3000);
  std::vector<int> taken(30'000);
  StealingDeque<int> deque;
  std::atomic<bool> finished{false};
  in_parallel(3, [&](int index) {
    if (index > 0) {
      while (!finished) {
        if (int* item = deque.steal()) ++*item;
      }
      return;
    }
    for (std::size_t next = 0; next < taken.size();) {
      for (std::size_t i = 0; i < burst; ++i) deque.push(&taken[next++]);
      while (int* item = deque.pop()) ++*item;
    }
    finished = true;
  });
  CHECK(all_once(taken));
}

TEST_CASE("every task runs exactly once, before its parent is done") {
  const int workers = GENERATE(1, 4);
  const bool waits = GENERATE(false, true);
  Scheduler scheduler(workers, false);
  for_a_while([&] {
    std::vector<int> marks(500);
    TreeTask root(marks, waits);
    scheduler.spawn(root);
    scheduler.wait(root);
    REQUIRE(all_once(marks));
  });
}

TEST_CASE("no wake-up is lost while workers keep falling asleep") {
  Scheduler scheduler(1, false);
  int pause_us = 0;
  for_a_while([&] {
    // From before the worker gives up looking for work until it is asleep.
    const auto until =
        std::chrono::steady_clock::now() + std::chrono::microseconds(pause_us++ % 60);
    while (std::chrono::steady_clock::now() < until) continue;
    FunctionTask task([] {});
    scheduler.spawn(task);
    const bool ran = comes_true([&] { return task.done(); });
    CHECK(ran);
    FunctionTask rescue([] {});
    if (ran) return;
    scheduler.spawn(rescue);
    scheduler.wait(rescue);
    scheduler.wait(task);
  });
}

TEST_CASE("tasks from several outside threads all run") {
  Scheduler scheduler(2, false);
  std::atomic<long> lost{0};
  in_parallel(3, [&](int) {
    long ran = 0;
    const long spawned = for_a_while([&] {
      FunctionTask task([&] { ++ran; });
      scheduler.spawn(task);
      scheduler.wait(task);
    });
    lost += spawned - ran;
  });
  CHECK(lost == 0);
}

TEST_CASE("sleeping workers wake to steal") {
  constexpr int kWorkers = 4;
  Scheduler scheduler(kWorkers, false);
  std::atomic<int> arrived{0};
  std::atomic<int> met{0};
  std::deque<FunctionTask> children;
  FunctionTask parent([&] {
    for (int i = 0; i < kWorkers; ++i) {
      auto meet = [&] {
        ++arrived;
        met += comes_true([&] { return arrived == kWorkers; });
      };
      scheduler.spawn(children.emplace_back(meet), &parent);
    }
  });
  scheduler.spawn(parent);
  scheduler.wait(parent);
  CHECK(met == kWorkers);
}

TEST_CASE("a streaming task pairs each piece of input with its piece of output") {
  Scheduler scheduler(4, false);
  std::vector<int> input(300);
  std::iota(input.begin(), input.end(), 0);
  std::vector<int> expected(100);
  for (int piece = 0; piece < 100; ++piece) expected[piece] = 9 * piece + 3;
  auto sum = [](std::span<const int> in, std::span<int> out) {
    out.front() += std::accumulate(in.begin(), in.end(), 0);
  };

  for_a_while([&] {
    std::vector<int> output(100);
    StreamingTask<int, int> task(input, output, 100, sum);
    scheduler.spawn(task);
    scheduler.wait(task);
    REQUIRE(output == expected);
  });
  CHECK_THROWS_AS((StreamingTask<int, int>(input, expected, 7, sum)), std::invalid_argument);
}

}  // namespace conclevel::test
