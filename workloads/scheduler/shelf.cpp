#include "workloads/scheduler/shelf.h"

namespace conclevel::workloads {

void Shelf::add_suspended(Deque& deque) {
  std::lock_guard guard(mutex_);
  suspended_.push(&deque);
  ++size_;
}

void Shelf::add_resumable(Deque& deque) {
  std::lock_guard guard(mutex_);
  resumable_.push(&deque);
  ++size_;
}

Runnable* Shelf::steal_from_suspended() {
  if (empty()) return nullptr;
  std::lock_guard guard(mutex_);
  // An entry stays until it is found empty, even if its deque has been resumed meanwhile.
  while (!suspended_.empty()) {
    Deque& deque = *suspended_.front();
    if (!deque.empty()) return deque.steal();
    suspended_.pop();
    --size_;
  }
  return nullptr;
}

Deque* Shelf::take_resumable() {
  if (empty()) return nullptr;
  std::lock_guard guard(mutex_);
  if (resumable_.empty()) return nullptr;
  Deque* deque = resumable_.front();
  resumable_.pop();
  --size_;
  return deque;
}

Deque& DequePool::take() {
  std::lock_guard guard(mutex_);
  if (spare_.empty()) return *all_.emplace_back(std::make_unique<Deque>());
  Deque& deque = *spare_.back();
  spare_.pop_back();
  return deque;
}

void DequePool::give_back(Deque& empty_deque) {
  std::lock_guard guard(mutex_);
  spare_.push_back(&empty_deque);
}

}  // namespace conclevel::workloads
