#include <algorithm>
#include <span>
#include <stdexcept>

#include "tests/stress/threads.h"
#include "tests/support/catch.h"
#include "workloads/io/io.h"
#include "workloads/io/job.h"

namespace conclevel::test {
namespace {

using namespace workloads;

Job<int> sum_of(std::span<Future<int>> inputs, std::atomic<int>& leaves_begun) {
  if (inputs.size() == 1) {
    ++leaves_begun;
    const Future<int> input = inputs.front();
    co_await input;
    co_return input.value();
  }
  const Future<int> left = co_await sum_of(inputs.first(inputs.size() / 2), leaves_begun);
  const Future<int> right = co_await sum_of(inputs.subspan(inputs.size() / 2), leaves_begun);
  co_await left;
  co_await right;
  co_return left.value() + right.value();
}

}  // namespace

TEST_CASE("a job that waits holds up neither its worker nor the rest of its deque") {
  Scheduler scheduler(GENERATE(1, 4), false);
  std::vector<Future<int>> inputs(200);
  std::atomic<int> begun{0};
  const Future<int> total = sum_of(inputs, begun).start(scheduler);
  CHECK(comes_true([&] { return begun == 200; }));
  for (int i = 199; i >= 0; --i) inputs[i].fulfil(i);
  CHECK(total.wait() == 199 * 200 / 2);
  CHECK(begun == 200);
}

TEST_CASE("a value may come just as its consumer suspends") {
  Scheduler scheduler(3, false);
  for_a_while([&] {
    std::vector<Future<int>> inputs(32);
    std::atomic<int> begun{0};
    const Future<int> total = sum_of(inputs, begun).start(scheduler);
    for (Future<int>& input : inputs) input.fulfil(1);
    REQUIRE(total.wait() == 32);
  });
}

TEST_CASE("a failure reaches whoever waits for the result") {
  // It outlives the workers: ThreadSanitizer cannot see the library count its references.
  const std::exception_ptr failure = std::make_exception_ptr(std::range_error("refused"));
  Scheduler scheduler(2, false);
  std::vector<Future<int>> inputs(8);
  std::atomic<int> begun{0};
  const Future<int> total = sum_of(inputs, begun).start(scheduler);
  inputs.front().fulfil(failure);
  for (Future<int>& input : std::span(inputs).subspan(1)) input.fulfil(1);
  CHECK_THROWS_AS(total.wait(), std::range_error);
}

TEST_CASE("the epoll threads answer every connection") {
  const Options options{
      .threads = 3, .pin = false, .connections = 300, .latency_ms = GENERATE(0.0, 5.0), .fib = 5};
  Progress progress(options.threads, "");
  Run run(options, progress);
  CHECK(io_futures(run).operations == 300);
}

}  // namespace conclevel::test
