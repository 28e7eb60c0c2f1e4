#include "src/runtime/jvm/identities.h"

namespace conclevel::runtime::jvm {
namespace {

constexpr size_t kMostObjects = 4096;
constexpr size_t kMostSites = 16;

}  // namespace

void Identities::collected() {
  by_address_.clear();
  if (by_id_.size() >= kMostObjects) {
    std::erase_if(by_id_, [](const auto& entry) { return entry.second.lost; });
  }
  for (auto& [id, known] : by_id_) known.lost = true;
}

void Identities::follow(Address id, Address address) {
  const auto known = by_id_.find(id);
  if (known == by_id_.end()) return;
  known->second.address = address;
  known->second.lost = false;
  by_address_[address] = id;
}

// An object that has stayed where it was, or else one that was waited for in the same place.
Address Identities::recover(Address address, Address type, size_t site) const {
  Address alike = 0;
  for (const auto& [id, known] : by_id_) {
    if (!known.lost || known.type != type) continue;
    if (known.address == address) return id;
    if (alike == 0 && known.sites.contains(site)) alike = id;
  }
  return alike;
}

Address Identities::identify(Address address, Address type, size_t site, Address wanted) {
  const auto seen = by_address_.find(address);
  Address id = seen != by_address_.end() ? seen->second : recover(address, type, site);
  if (id == 0) {
    // A program that waits for ever new objects, such as futures, must not fill our memory.
    if (by_id_.size() >= 2 * kMostObjects) return wanted;
    for (id = wanted; by_id_.contains(id);) id += 8;
    by_id_[id].type = type;
  }
  follow(id, address);
  if (std::set<size_t>& sites = by_id_[id].sites; sites.size() < kMostSites) sites.insert(site);
  return id;
}

}  // namespace conclevel::runtime::jvm
