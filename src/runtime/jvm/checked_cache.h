#pragma once

#include <map>
#include <memory>

#include "src/runtime/jvm/bytes.h"

namespace conclevel::runtime::jvm {

// A number in the target that stays as it is for as long as some structure lives.
struct Witness {
  Address base = 0;
  Field field;
  std::uint64_t value = 0;
};

// What has been worked out about structures that the VM may free, by their address. After
// `doubt()`, an entry is only given out again if its witnesses are unchanged.
template <typename Value>
class CheckedCache {
 public:
  explicit CheckedCache(Target& target) : target_(target) {}

  void doubt() { ++round_; }
  // Counts memory that entries use. Beyond a bound they are all dropped.
  void charge(size_t bytes) { bytes_ += bytes; }

  // The entry that covers an address; null if there is none.
  std::shared_ptr<Value> find(Address address) {
    constexpr size_t kMostBytes = 12 << 20;
    if (bytes_ > kMostBytes) {
      entries_.clear();
      bytes_ = 0;
    }
    auto found = entries_.upper_bound(address);
    if (found == entries_.begin()) return nullptr;
    Entry& entry = (--found)->second;
    if (address - found->first >= entry.size) return nullptr;
    if (entry.round != round_ && !unchanged(entry.witnesses)) {
      entries_.erase(found);
      return nullptr;
    }
    entry.round = round_;
    return entry.value;
  }

  std::shared_ptr<Value> add(Extent extent, Value value, std::vector<Witness> witnesses) {
    charge(sizeof(Value) + 256);
    // Whatever began inside it has been freed.
    auto stale = entries_.lower_bound(extent.start);
    while (stale != entries_.end() && extent.contains(stale->first)) stale = entries_.erase(stale);
    auto shared = std::make_shared<Value>(std::move(value));
    entries_[extent.start] = {shared, extent.size, std::move(witnesses), round_};
    return shared;
  }

 private:
  struct Entry {
    std::shared_ptr<Value> value;
    Address size = 0;
    std::vector<Witness> witnesses;
    Count round = 0;
  };

  bool unchanged(const std::vector<Witness>& witnesses) {
    std::vector<std::uint64_t> values(witnesses.size());
    std::vector<MemoryRead> reads;
    reads.reserve(witnesses.size());
    for (const Witness& witness : witnesses) {
      reads.push_back({witness.base + witness.field.offset,
                       bytes_of(values[reads.size()], witness.field.size)});
    }
    target_.read_many(reads);
    for (size_t i = 0; i < reads.size(); ++i) {
      if (!reads[i].done || values[i] != witnesses[i].value) return false;
    }
    return true;
  }

  Target& target_;
  std::map<Address, Entry> entries_;
  Count round_ = 0;
  size_t bytes_ = 0;
};

}  // namespace conclevel::runtime::jvm
