// An ordinary C++ translation unit. Nothing in it is external, so it can be linked many times.
#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#include "bench/naming/units.h"

namespace {

struct Ledger {
  std::mutex lock;
  std::map<std::string, std::vector<long>> accounts;
  std::unordered_map<long, std::shared_ptr<std::string>> names;
  std::deque<std::function<void()>> pending;
  std::atomic<long> counts[8];
};
Ledger ledger;

std::string post(const std::string& account, long amount) {
  const std::lock_guard guard(ledger.lock);
  ledger.accounts[account].push_back(amount);
  ledger.names[amount] = std::make_shared<std::string>(account);
  ledger.pending.emplace_back([amount] { ledger.counts[amount & 7] += amount; });
  std::ostringstream receipt;
  receipt << account << amount;
  return receipt.str();
}

[[gnu::constructor]] void announce() {
  add_unit(reinterpret_cast<const void*>(post), &ledger.counts[3]);
}

}  // namespace
