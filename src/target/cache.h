#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>

namespace conclevel::target {

// Values by address, in two generations: when the young one is full, the old one is dropped. A
// reference to a value therefore survives at least `generation` further insertions.
template <typename Value>
class AddressCache {
 public:
  explicit AddressCache(std::size_t generation) : generation_(generation) {}

  // `make` is called if there is no value yet.
  template <typename Make>
  Value& get(std::uint64_t address, Make make) {
    if (const auto found = young_.find(address); found != young_.end()) return found->second;
    auto node = old_.extract(address);
    if (young_.size() >= generation_) old_ = std::exchange(young_, {});
    if (node) return young_.insert(std::move(node)).position->second;
    return young_.emplace(address, make()).first->second;
  }

 private:
  std::size_t generation_;
  std::unordered_map<std::uint64_t, Value> young_, old_;
};

}  // namespace conclevel::target
