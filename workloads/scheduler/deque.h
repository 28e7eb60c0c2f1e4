#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "workloads/harness/cache_line.h"

namespace conclevel::workloads {

// The lock-free deque of Chase and Lev, "Dynamic Circular Work-Stealing Deque" (2005). Its owner
// pushes and pops at the bottom, like a call stack. Any thread may steal from the top, where the
// oldest and so usually the largest work is. They meet only over the last item.
//
// Every access is sequentially consistent, as in the paper. Weaker orders need fences, which are
// harder to read and which ThreadSanitizer cannot check.
template <class T>
class StealingDeque {
 public:
  StealingDeque() { ring_ = rings_.emplace_back(std::make_unique<Ring>(kFirstCapacity)).get(); }

  // Owner only.
  void push(T* item) {
    const std::int64_t bottom = bottom_;
    const std::int64_t top = top_;
    if (bottom - top == ring_.load()->capacity()) grow(top, bottom);
    ring_.load()->at(bottom) = item;
    bottom_ = bottom + 1;
  }

  // Owner only. Null if empty.
  T* pop() {
    if (empty()) return nullptr;
    // Claim the item first and look for thieves second. A thief reads in the opposite order, so at
    // least one of the two notices the other.
    const std::int64_t last = bottom_ - 1;
    bottom_ = last;
    std::int64_t top = top_;
    if (top < last) return ring_.load()->at(last);

    // At most one item is left: take it as a thief would, so that only one of us gets it.
    const bool won = top == last && top_.compare_exchange_strong(top, top + 1);
    bottom_ = last + 1;
    return won ? ring_.load()->at(last).load() : nullptr;
  }

  // Null if empty, or if another thread was quicker.
  T* steal() {
    std::int64_t top = top_;
    if (top >= bottom_) return nullptr;
    // Read before claiming: afterwards the owner may reuse the cell.
    T* item = ring_.load()->at(top);
    return top_.compare_exchange_strong(top, top + 1) ? item : nullptr;
  }

  bool empty() const {
    const std::int64_t top = top_;
    return top >= bottom_;
  }

 private:
  static constexpr std::int64_t kFirstCapacity = 16;

  struct Ring {
    explicit Ring(std::int64_t size) : cells(size) {}
    std::int64_t capacity() const { return static_cast<std::int64_t>(cells.size()); }
    // The capacity is a power of two.
    std::atomic<T*>& at(std::int64_t index) { return cells[index & (capacity() - 1)]; }

    std::vector<std::atomic<T*>> cells;
  };

  void grow(std::int64_t top, std::int64_t bottom) {
    Ring& old = *ring_;
    Ring& larger = *rings_.emplace_back(std::make_unique<Ring>(2 * old.capacity()));
    for (std::int64_t index = top; index < bottom; ++index) larger.at(index) = old.at(index).load();
    ring_ = &larger;
  }

  // The items are at top_ to bottom_ - 1. top_ only grows, so a stale exchange cannot succeed.
  alignas(kPadding) std::atomic<std::int64_t> top_{0};
  alignas(kPadding) std::atomic<std::int64_t> bottom_{0};
  std::atomic<Ring*> ring_;
  // Outgrown rings are kept, because a slow thief may still be reading one.
  std::vector<std::unique_ptr<Ring>> rings_;
};

}  // namespace conclevel::workloads
