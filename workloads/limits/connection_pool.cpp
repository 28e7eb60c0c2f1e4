#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "workloads/controls/arithmetic.h"
#include "workloads/harness/team.h"
#include "workloads/limits/limits.h"

namespace conclevel::workloads {

struct ConnectionPool {
  void borrow() {
    std::unique_lock guard(lock);
    while (free == 0) returned.wait(guard);  // site: small-pool
    --free;
  }

  void give_back() {
    {
      const std::lock_guard guard(lock);
      ++free;
    }
    returned.notify_one();
  }

  std::mutex lock;
  std::condition_variable returned;
  int free = 0;
};

}  // namespace conclevel::workloads

conclevel::workloads::ConnectionPool connection_pool;

namespace conclevel::workloads {
namespace {

// The sleep stands for a query to a database.
void look_up_customer() {
  connection_pool.borrow();
  std::this_thread::sleep_for(std::chrono::milliseconds(2));  // site: small-pool-sleep
  connection_pool.give_back();
}

Result serve_customers(Run& run, int connections) {
  constexpr std::uint64_t kReplySteps = 100'000;
  connection_pool.free = connections;
  Result result = run_team(run, [](Worker& worker) {
    std::uint64_t reply = worker.index;
    const std::uint64_t replies = worker.repeat(1, [&] {
      look_up_customer();
      reply = step_generator(reply, kReplySteps);
    });
    expect_equal("the last reply", reply, jump_generator(worker.index, replies * kReplySteps));
  });
  expect_equal("the number of free connections", connection_pool.free, connections);
  return result;
}

}  // namespace

// Level 5: threads queue for two connections, whose holders sleep.
Result small_pool(Run& run) {
  return serve_customers(run, 2);
}

Result large_pool(Run& run) {
  return serve_customers(run, run.options.threads);
}

}  // namespace conclevel::workloads
