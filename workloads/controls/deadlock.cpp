#include <atomic>
#include <latch>
#include <mutex>
#include <thread>

#include "workloads/controls/controls.h"

std::mutex checking_lock;
std::mutex savings_lock;

namespace conclevel::workloads {
namespace {

std::latch both_hold_one(2);
std::atomic<int> transfers{0};

// The classic mistake: the order of locking follows the order of the arguments.
void transfer(std::mutex& from, std::mutex& to) {
  std::lock_guard first(from);
  both_hold_one.arrive_and_wait();  // turns a rare accident into a certainty
  std::lock_guard second(to);       // site: deadlock
  ++transfers;
}

}  // namespace

// The two threads never end, so a process can run this only once.
Result deadlock(Run& run) {
  run.start_clock();
  std::thread([] { transfer(checking_lock, savings_lock); }).detach();
  std::thread([] { transfer(savings_lock, checking_lock); }).detach();
  both_hold_one.wait();
  run.steady();
  sleep_until_stopped();
  expect_equal("the number of transfers", transfers, 0);
  return run.result();
}

}  // namespace conclevel::workloads
