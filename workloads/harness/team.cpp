#include "workloads/harness/team.h"

#include <exception>
#include <latch>
#include <system_error>
#include <thread>
#include <vector>

#include "workloads/harness/cpus.h"

namespace conclevel::workloads {

Result run_team(Run& run, const std::function<void(Worker&)>& body,
                const std::function<void()>& release) {
  const int size = run.options.threads;
  std::latch assembled(size);
  std::latch go(1);
  std::latch under_way(size);
  bool cancelled = false;
  std::vector<std::exception_ptr> failures(size);

  auto work = [&](int index) {
    if (run.options.pin) pin_this_thread(index);
    assembled.count_down();
    go.wait();
    if (cancelled) return;
    under_way.count_down();
    try {
      Worker worker{index, run.progress};
      body(worker);
    } catch (...) {
      failures[index] = std::current_exception();
      stop_now();
    }
  };

  std::vector<std::jthread> threads;
  try {
    for (int index = 0; index < size; ++index) threads.emplace_back(work, index);
  } catch (const std::system_error& error) {
    cancelled = true;
    go.count_down();
    throw std::system_error(error.code(), "cannot start that many threads; lower --threads");
  }

  assembled.wait();
  go.count_down();
  under_way.wait();
  // Not sooner: the first thread out of the gate has a lock to itself, and does more in that moment
  // than a whole convoy does in a minute.
  run.start_clock();
  run.steady();

  sleep_until_stopped();
  if (release) release();
  threads.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return run.result();
}

}  // namespace conclevel::workloads
