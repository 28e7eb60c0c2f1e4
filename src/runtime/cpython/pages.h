#pragma once

#include <algorithm>
#include <cstring>

#include "conclevel/runtime/target.h"

namespace conclevel::runtime::cpython {

// The last few pages read. A thread's frames mostly share a page, so one read gives them all, and
// as they were at one moment.
class Pages {
 public:
  explicit Pages(Target& target) : target_(target), pages_(kKept) {}

  void forget() { used_ = 0; }

  // Empty if it cannot be read, or is not aligned.
  template <typename Value>
  std::optional<Value> value_at(Address address) {
    const Page& page = page_at(address & ~(kBytes - 1));
    const size_t offset = address % kBytes;
    if (address % sizeof(Value) != 0 || offset + sizeof(Value) > page.size) return std::nullopt;
    Value value{};
    std::memcpy(&value, &page.bytes[offset], sizeof value);
    return value;
  }
  Address word(Address address) { return value_at<Address>(address).value_or(0); }

 private:
  static constexpr Address kBytes = 4096;
  static constexpr size_t kKept = 16;
  struct Page {
    Address start = 0;
    size_t size = 0;
    std::array<std::uint8_t, kBytes> bytes{};
  };

  const Page& page_at(Address start) {
    for (const Page& page : std::span(pages_).first(std::min(used_, kKept))) {
      if (page.start == start) return page;
    }
    Page& page = pages_[used_++ % kKept];
    page.start = start;
    page.size = target_.read(start, page.bytes);
    return page;
  }

  Target& target_;
  std::vector<Page> pages_;
  size_t used_ = 0;
};

}  // namespace conclevel::runtime::cpython
