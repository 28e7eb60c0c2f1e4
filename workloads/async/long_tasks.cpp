#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <limits>
#include <thread>

#include "workloads/async/async.h"
#include "workloads/async/cache_flusher.h"
#include "workloads/async/primes.h"

namespace conclevel::workloads {
namespace {

struct Call {
  std::future<bool> answer;
  std::jthread thread;  // only where the caller has to supply one
};

// All are level 0: beside a task this long, the price of a thread is nothing.
Result time_calls(Run& run, Call (*launch)(std::uint32_t number)) {
  constexpr std::uint64_t kDefaultCalls = 5;
  const std::uint64_t calls = run.options.calls.value_or(
      run.options.seconds ? std::numeric_limits<std::uint64_t>::max() : kDefaultCalls);
  const bool expected = is_prime(run.options.number);
  CacheFlusher caches;
  double total = 0;
  double best = std::numeric_limits<double>::max();

  run.start_clock();
  run.steady(std::nullopt);
  std::uint64_t made = 0;
  do {
    caches.flush();
    Call call = launch(run.options.number);
    const Clock::time_point start = Clock::now();
    const bool answer = call.answer.get();
    const double waited = seconds_since(start);

    expect_equal("the primality test", answer, expected);
    total += waited;
    best = std::min(best, waited);
    run.progress.add(0, 1);
  } while (++made < calls && !stopping());

  Result result = run.result();
  result.remark =
      fmt::format("{} is {}prime; get() took {:.3f} ms on average, {:.3f} ms at best",
                  run.options.number, expected ? "" : "not ", 1e3 * total / made, 1e3 * best);
  return result;
}

}  // namespace

// No thread: get() itself runs the task.
Result async_deferred(Run& run) {
  return time_calls(run, [](std::uint32_t number) {
    return Call{std::async(std::launch::deferred, is_prime_slowly, number)};
  });
}

// The library chooses. libstdc++ starts a thread, and defers only if it cannot.
Result async_default(Run& run) {
  return time_calls(run,
                    [](std::uint32_t number) { return Call{std::async(is_prime_slowly, number)}; });
}

Result async_thread(Run& run) {
  return time_calls(run, [](std::uint32_t number) {
    return Call{std::async(std::launch::async, is_prime_slowly, number)};
  });
}

// What std::async does, by hand.
Result async_promise(Run& run) {
  return time_calls(run, [](std::uint32_t number) {
    std::promise<bool> promise;
    std::future<bool> answer = promise.get_future();
    std::jthread thread([number, promise = std::move(promise)]() mutable {
      promise.set_value(is_prime_slowly(number));
    });
    return Call{std::move(answer), std::move(thread)};
  });
}

// A packaged task keeps the promise for us, and leaves open where it runs.
Result async_packaged(Run& run) {
  return time_calls(run, [](std::uint32_t number) {
    std::packaged_task<bool(std::uint32_t)> task(is_prime_slowly);
    std::future<bool> answer = task.get_future();
    return Call{std::move(answer), std::jthread(std::move(task), number)};
  });
}

}  // namespace conclevel::workloads
