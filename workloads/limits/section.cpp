#include <mutex>

#include "workloads/controls/arithmetic.h"
#include "workloads/harness/team.h"
#include "workloads/limits/limits.h"

std::mutex orders_lock;

namespace conclevel::workloads {
namespace {

constexpr std::uint64_t kPricingSteps = 2'000'000;
constexpr std::uint64_t kParsingSteps = 100'000;

[[gnu::noinline]] std::uint64_t price_basket(std::uint64_t basket) {
  return step_generator(basket, kPricingSteps);  // site: long-section-work
}

void place_order_slowly(std::uint64_t& orders, std::uint64_t basket) {
  const std::lock_guard guard(orders_lock);  // site: long-section
  expect_equal("a price", price_basket(basket), jump_generator(basket, kPricingSteps));
  ++orders;
}

void place_order(std::uint64_t& orders, std::uint64_t basket) {
  expect_equal("a price", price_basket(basket), jump_generator(basket, kPricingSteps));
  const std::lock_guard guard(orders_lock);
  ++orders;
}

Result take_orders(Run& run, void (*place)(std::uint64_t&, std::uint64_t)) {
  std::uint64_t orders = 0;
  Result result = run_team(run, [&](Worker& worker) {
    std::uint64_t basket = worker.index;
    worker.repeat(1, [&] {
      basket = step_generator(basket, kParsingSteps);
      place(orders, basket);
    });
  });
  expect_equal("the number of orders", orders, run.all_operations());
  return result;
}

}  // namespace

// Level 4: nearly all the work is done under one lock, so one CPU does it.
Result long_section(Run& run) {
  return take_orders(run, place_order_slowly);
}

Result short_section(Run& run) {
  return take_orders(run, place_order);
}

}  // namespace conclevel::workloads
