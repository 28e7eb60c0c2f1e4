#pragma once

#include <string>
#include <vector>

#include "conclevel/base/bytes.h"
#include "conclevel/runtime/target.h"

// Reading the target's bytes, singly and in bulk.
namespace conclevel::runtime::go {

constexpr Address kWord = sizeof(Address);

// Shorter than asked for where memory ends.
std::string read_bytes(Target& target, Address address, size_t size);

// Many reads as one. The kernel charges for each range and hardly for its length, so neighbours are
// joined.
class Batch {
 public:
  // Returns the number by which to ask for the bytes.
  size_t add(Address address, size_t size) {
    parts_.push_back({address, size});
    return parts_.size() - 1;
  }
  void read(Target& target);
  // Empty if they could not be read.
  std::string_view operator[](size_t number) const;

 private:
  struct Part {
    Address address = 0;
    size_t size = 0;
    size_t range = 0;
  };
  std::vector<Part> parts_;
  std::vector<MemoryRead> ranges_;
  std::vector<std::uint8_t> buffer_;
};

}  // namespace conclevel::runtime::go
