#pragma once

#include <algorithm>
#include <cstring>

#include "conclevel/runtime/target.h"

// Copies of the VM's structures, and the packed numbers in them.
namespace conclevel::runtime::jvm {

constexpr Address kWord = 8;

// A member of one of the VM's structures. The offset of a static member is its address.
struct Field {
  Address offset = 0;
  size_t size = kWord;
};

// What was at an address. Whatever lies beyond the copy reads as 0.
class Block {
 public:
  // Empty unless all of it can be read.
  Block(Target& target, Address address, size_t size) {
    constexpr size_t kLargest = 1 << 20;
    if (address == 0 || size > kLargest) return;
    bytes_.resize(size);
    if (target.read(address, bytes_) != size) bytes_.clear();
  }

  explicit Block(std::span<const std::uint8_t> bytes) : bytes_(bytes.begin(), bytes.end()) {}

  explicit operator bool() const { return !bytes_.empty(); }
  std::span<const std::uint8_t> bytes() const { return bytes_; }

  std::uint64_t operator[](Field field) const {
    std::uint64_t value = 0;
    if (field.size <= sizeof value && field.size <= bytes_.size() &&
        field.offset <= bytes_.size() - field.size && !bytes_.empty()) {
      std::memcpy(&value, bytes_.data() + field.offset, field.size);
    }
    return value;
  }

 private:
  std::vector<std::uint8_t> bytes_;
};

template <typename Value>
std::span<std::uint8_t> bytes_of(Value& value, size_t size = sizeof(Value)) {
  return {reinterpret_cast<std::uint8_t*>(&value), std::min(size, sizeof value)};
}

// 0 if it cannot be read. `base` is 0 for a static member.
inline std::uint64_t read_field(Target& target, Address base, Field field) {
  std::uint64_t value = 0;
  const auto into = bytes_of(value, field.size);
  return target.read(base + field.offset, into) == into.size() ? value : 0;
}

// The same member of many structures.
inline std::vector<std::uint64_t> read_fields(Target& target, std::span<const Address> bases,
                                              Field field) {
  std::vector<std::uint64_t> values(bases.size());
  std::vector<MemoryRead> reads;
  reads.reserve(bases.size());
  for (size_t i = 0; i < bases.size(); ++i) {
    reads.push_back({bases[i] + field.offset, bytes_of(values[i], field.size)});
  }
  target.read_many(reads);
  for (size_t i = 0; i < bases.size(); ++i) {
    if (!reads[i].done) values[i] = 0;
  }
  return values;
}

// Numbers of one to five bytes, in the coding that HotSpot calls UNSIGNED5.
class PackedNumbers {
 public:
  PackedNumbers(std::span<const std::uint8_t> bytes, int version)
      : bytes_(bytes), lowest_byte_(version >= 20 ? 1 : 0) {}

  // Whether a read has gone past the end, or met a byte that the coding never uses.
  bool failed() const { return failed_; }

  std::uint8_t next_byte() {
    if (at_ < bytes_.size()) return bytes_[at_++];
    failed_ = true;
    return 0;
  }

  std::uint32_t next() {
    constexpr unsigned kContinues = 192;
    std::uint32_t sum = 0;
    for (unsigned shift = 0; shift <= 24; shift += 6) {
      const unsigned byte = next_byte();
      failed_ |= byte < lowest_byte_;
      sum += (byte - lowest_byte_) << shift;
      if (byte < kContinues) break;
    }
    return failed_ ? 0 : sum;
  }

  // The sign is in the lowest bit. The result is in two's complement.
  std::uint32_t next_signed() {
    const std::uint32_t folded = next();
    return (folded >> 1) ^ (0 - (folded & 1));
  }

 private:
  std::span<const std::uint8_t> bytes_;
  unsigned lowest_byte_;
  size_t at_ = 0;
  bool failed_ = false;
};

}  // namespace conclevel::runtime::jvm
