#include "src/runtime/go/places.h"

#include <algorithm>

namespace conclevel::runtime::go {

void Places::index_globals() {
  constexpr Address kMostGlobalBytes = 1 << 20;
  constexpr Address kLowestHeap = 1 << 24;
  auto& globals = globals_.emplace();
  for (const auto& [start, end] : program_.table.variables()) {
    const std::string bytes = read_bytes(target_, start, std::min(end - start, kMostGlobalBytes));
    for (size_t at = 0; at < bytes.size(); at += kWord) {
      const auto value = load<Address>(bytes, at);
      if (value >= kLowestHeap) globals.emplace_back(value, start + at);
    }
  }
  std::ranges::sort(globals);
}

std::string Places::global_pointing_to(Address object) {
  if (!globals_) return {};
  auto next = std::ranges::lower_bound(*globals_, std::pair(object, Address{0}));
  for (int tries = 4; tries > 0 && next != globals_->end() && next->first == object; --tries) {
    const Address global = next++->second;
    if (target_.value_at<Address>(global) != object) continue;
    std::string name = target_.place_of(global).name;
    if (!name.starts_with("runtime.")) return name;
  }
  return {};
}

const Place& Places::of(Address object, double now) {
  // The heap reuses addresses, and variables are assigned again.
  constexpr double kLifetime = 10;
  constexpr size_t kMostPlaces = 4096;
  if (!globals_ || now - indexed_at_ > kLifetime) {
    index_globals();
    indexed_at_ = now;
    known_.clear();
  }
  if (known_.size() >= kMostPlaces) known_.clear();
  const auto [known, fresh] = known_.try_emplace(object);
  if (fresh) {
    Place& place = known->second = target_.place_of(object);
    if (place.name.empty()) place.name = global_pointing_to(object);
    if (place.region == "anonymous memory") place.region = "heap";
  }
  return known->second;
}

}  // namespace conclevel::runtime::go
