// Cases built on the C++ standard library.
#include <condition_variable>
#include <memory>
#include <mutex>

#include "accuracy/programs/harness.h"

using namespace harness;

namespace {

[[gnu::noinline]] void use(const std::shared_ptr<int>& settings) {
  asm volatile("" : : "r"(*settings));
}

void share_settings(bool by_value) {
  static const auto settings = std::make_shared<int>(1);
  if (by_value)
    threads(2, [](int) { use(std::shared_ptr<int>(settings)); });
  else
    threads(2, [](int) { use(settings); });
}

void count_hits(int stride) {
  alignas(128) static std::atomic<long> hits[32];
  threads(2, [=](int worker) { hits[worker * stride].fetch_add(1); });
}

// Two threads pass a turn back and forth, with `items` microseconds of work in each.
void take_turn(int worker, int items) {
  static std::mutex turn_lock;
  static std::condition_variable turn_changed;
  static int turn = 0;
  std::unique_lock lock(turn_lock);
  turn_changed.wait(lock, [&] { return turn == worker; });
  lock.unlock();
  compute(items);
  lock.lock();
  turn = 1 - worker;
  lock.unlock();
  turn_changed.notify_one();
}

void hand_off() {
  threads(
      2, [](int worker) { take_turn(worker, argument); }, argument);
}

void thread_per_task() {
  threads(
      1, [](int) { std::thread(compute, argument).join(); }, argument);
}

void just_compute(int /*worker*/) {
  compute(1);
}

// The poller has a CPU of its own, and the producer never waits for it.
void poll_for_results() {
  alignas(128) static std::atomic<long> published{0};
  helper([] {
    compute(1000);
    published.fetch_add(1);
  });
  threads(1, [](int) {
    const long seen = published.load();
    while (published.load() == seen) relax();
  });
}

// Computes for `argument` milliseconds, and hands tiny items back and forth from then on.
void change_midway() {
  alignas(128) static std::atomic<bool> changed{false};
  threads(2, [](int worker) {
    if (changed.load())
      take_turn(worker, 1);
    else
      compute(1);
  });
  std::thread([] {
    usleep(argument * 1000);
    changed = true;
  }).detach();
}

}  // namespace

int main(int argc, char** argv) {
  return serve(argc, argv,
               {
                   {"pointer-by-value", [] { share_settings(true); }},
                   {"pointer-by-reference", [] { share_settings(false); }},
                   {"adjacent", [] { count_hits(1); }},
                   {"padded", [] { count_hits(16); }},
                   {"handoff", hand_off},
                   {"thread-per-task", thread_per_task},
                   {"compute", [] { threads(argument, just_compute); }},
                   {"poller", poll_for_results},
                   {"phases", change_midway},
               });
}
