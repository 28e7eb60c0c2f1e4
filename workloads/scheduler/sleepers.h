#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace conclevel::workloads {

// A place to sleep until a condition on atomic variables holds. Waking costs one load while nobody
// sleeps, which keeps a busy scheduler clear of level 3.
//
// No wake-up is lost. A sleeper counts itself and then tests its condition; a waker makes the
// condition true and then reads the count. One of them must see the other's write.
class Sleepers {
 public:
  template <class Condition>
  void sleep_until(Condition condition) {
    std::unique_lock guard(mutex_);
    ++count_;
    alarm_.wait(guard, condition);
    --count_;
  }

  void wake_one() {
    if (anyone_asleep()) alarm_.notify_one();
  }

  void wake_all() {
    if (anyone_asleep()) alarm_.notify_all();
  }

 private:
  bool anyone_asleep() {
    if (count_ == 0) return false;
    // Waits for a thread that has tested its condition but is not yet asleep.
    std::lock_guard guard(mutex_);
    return count_ > 0;
  }

  std::atomic<int> count_{0};
  std::mutex mutex_;
  std::condition_variable alarm_;
};

}  // namespace conclevel::workloads
