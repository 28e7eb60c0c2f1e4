#include "src/runtime/go/memory.h"

#include <algorithm>
#include <numeric>

namespace conclevel::runtime::go {

std::string read_bytes(Target& target, Address address, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(target.read(address, {reinterpret_cast<std::uint8_t*>(bytes.data()), size}));
  return bytes;
}

void Batch::read(Target& target) {
  // Less than a page, so that no gap hides an unmapped one.
  constexpr Address kWidestGap = 1024;
  std::vector<size_t> order(parts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t number) { return parts_[number].address; });

  std::vector<Extent> joined;
  for (const size_t number : order) {
    Part& part = parts_[number];
    if (joined.empty() || part.address - joined.back().start > joined.back().size + kWidestGap) {
      joined.push_back({part.address, 0});
    }
    Extent& range = joined.back();
    range.size = std::max(range.size, part.address - range.start + part.size);
    part.range = joined.size() - 1;
  }

  size_t total = 0;
  for (const Extent& range : joined) total += range.size;
  buffer_.resize(total);
  std::span rest(buffer_);
  for (const Extent& range : joined) {
    ranges_.push_back({range.start, rest.first(range.size)});
    rest = rest.subspan(range.size);
  }
  target.read_many(ranges_);
}

std::string_view Batch::operator[](size_t number) const {
  const Part& part = parts_[number];
  const MemoryRead& range = ranges_[part.range];
  if (!range.done) return {};
  return {reinterpret_cast<const char*>(range.into.data()) + (part.address - range.address),
          part.size};
}

}  // namespace conclevel::runtime::go
