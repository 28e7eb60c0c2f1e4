#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace conclevel {

// The value at `offset`, or zeros if it is not all there.
template <typename Value>
Value load(std::string_view bytes, std::uint64_t offset) {
  Value value{};
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof value) {
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  }
  return value;
}

}  // namespace conclevel
