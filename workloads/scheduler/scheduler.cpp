#include "workloads/scheduler/scheduler.h"

#include <algorithm>
#include <chrono>
#include <latch>
#include <random>
#include <system_error>

#include "workloads/harness/cpus.h"

namespace conclevel::workloads {
namespace {

// About the cost of a sleep and a wake-up, so that spinning first at worst doubles that cost.
constexpr std::chrono::microseconds kSpinBeforeSleep{20};

struct ThisThread {
  const Scheduler* scheduler = nullptr;
  int index = -1;
  std::minstd_rand random;
};
thread_local ThisThread this_thread;

}  // namespace

Scheduler::Scheduler(int workers, bool pin) : seats_(workers) {
  for (Seat& seat : seats_) seat.deque = &pool_.take();
  const auto started = std::make_shared<std::latch>(workers);
  try {
    for (int index = 0; index < workers; ++index) {
      threads_.emplace_back([this, index, pin, started] {
        if (pin) pin_this_thread(index);
        started->count_down();
        work(index);
      });
    }
  } catch (const std::system_error& error) {
    shut_down();
    throw std::system_error(error.code(), "cannot start that many threads; lower --threads");
  }
  started->wait();
}

Scheduler::~Scheduler() {
  shut_down();
}

void Scheduler::shut_down() {
  closing_ = true;
  idle_workers_.wake_all();
  threads_.clear();
}

int Scheduler::worker_index() const {
  return this_thread.scheduler == this ? this_thread.index : -1;
}

Scheduler::Seat& Scheduler::own_seat() {
  return seats_[this_thread.index];
}

int Scheduler::random_index() const {
  return static_cast<int>(this_thread.random() % seats_.size());
}

// Finding work.

bool Scheduler::has_work() const {
  return std::any_of(seats_.begin(), seats_.end(), [](const Seat& seat) {
    return !seat.deque.load()->empty() || !seat.shelf.empty();
  });
}

// False if neither came in time.
template <class Condition>
bool Scheduler::spin_for_work_or(Condition condition) const {
  const auto limit = std::chrono::steady_clock::now() + kSpinBeforeSleep;
  while (!condition() && !has_work()) {
    if (std::chrono::steady_clock::now() > limit) return false;
  }
  return true;
}

void Scheduler::work(int index) {
  this_thread = {this, index, std::minstd_rand(index + 1)};
  while (!closing_) {
    if (run_one() || spin_for_work_or([this] { return closing_.load(); })) continue;
    idle_workers_.sleep_until([this] { return closing_ || has_work(); });
  }
}

bool Scheduler::run_one() {
  Runnable* item = own_seat().deque.load()->pop();
  if (!item) {
    const int first = random_index();
    for (int step = 0; step < size() && !item; ++step) {
      item = steal_from(seats_[(first + step) % size()]);
    }
    if (!item) return false;
    // A whole deque wakes only one worker, so each thief passes the word on.
    if (has_work()) idle_workers_.wake_one();
  }
  item->execute(*this);
  return true;
}

// Suspended deques come first: the sooner their work starts its own I/O, the more waits overlap.
Runnable* Scheduler::steal_from(Seat& victim) {
  if (Runnable* item = victim.shelf.steal_from_suspended()) return item;
  if (Runnable* item = victim.deque.load()->steal()) return item;
  Deque* adopted = victim.shelf.take_resumable();
  if (!adopted) return nullptr;
  pool_.give_back(*own_seat().deque.exchange(adopted));
  return adopted->pop();
}

// Adding work.

void Scheduler::push(Runnable& item) {
  // Only its owner may push on a deque, so an outsider brings one of its own.
  if (worker_index() < 0) return resume(pool_.take(), item);
  own_seat().deque.load()->push(&item);
  idle_workers_.wake_one();
}

Deque& Scheduler::suspend() {
  Deque& deque = *own_seat().deque.exchange(&pool_.take());
  if (!deque.empty()) {
    seats_[random_index()].shelf.add_suspended(deque);
    idle_workers_.wake_one();
  }
  return deque;
}

void Scheduler::resume(Deque& deque, Runnable& continuation) {
  deque.push(&continuation);
  seats_[random_index()].shelf.add_resumable(deque);
  idle_workers_.wake_one();
}

// Tasks.

void Scheduler::spawn(Task& task, Task* parent) {
  task.parent_ = parent;
  if (parent) ++parent->state_;
  push(task);
}

void Task::execute(Scheduler& scheduler) {
  run(scheduler);
  scheduler.finish(*this);
}

void Scheduler::finish(Task& task) {
  for (Task* current = &task; current;) {
    Task* parent = current->parent_;
    const unsigned state = --current->state_;
    if ((state & ~Task::kAwaited) > 0) return;
    if (state & Task::kAwaited) {
      idle_workers_.wake_all();
      waiting_outsiders_.wake_all();
    }
    current = parent;
  }
}

void Scheduler::wait(Task& task) {
  if (worker_index() < 0) {
    task.state_ |= Task::kAwaited;
    waiting_outsiders_.sleep_until([&] { return task.done(); });
    return;
  }
  while (!task.done()) {
    if (run_one() || spin_for_work_or([&] { return task.done(); })) continue;
    task.state_ |= Task::kAwaited;
    idle_workers_.sleep_until([&] { return task.done() || has_work(); });
  }
}

}  // namespace conclevel::workloads
