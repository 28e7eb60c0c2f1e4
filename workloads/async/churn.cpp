#include <future>

#include "workloads/async/async.h"
#include "workloads/async/primes.h"

namespace conclevel::workloads {

// Level 4: the same call as async-thread, but the task is a thousand times cheaper than its thread.
Result async_churn(Run& run) {
  const std::optional<std::uint64_t> calls = run.options.calls;
  run.start_clock();
  run.steady(calls ? std::nullopt : std::optional(Run::kDefaultSeconds));
  std::uint64_t made = 0;
  do {
    const std::uint32_t number = 2 + made % 100;
    auto answer = std::async(std::launch::async, is_prime_slowly, number);  // site: async-churn
    expect_equal("the primality test", answer.get(), is_prime(number));
    run.progress.add(0, 1);
  } while (++made != calls && !stopping());
  return run.result();
}

}  // namespace conclevel::workloads
