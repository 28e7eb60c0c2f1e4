#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "conclevel/model/memory.h"

namespace conclevel::runtime {

// What a runtime may know of a process. It only reads. All that it gives is untrusted, and memory
// changes while it is read.
class Target {
 public:
  virtual ~Target() = default;

  // Reads as much as it can, and says how much.
  virtual size_t read(Address address, std::span<std::uint8_t> into) = 0;
  // Far cheaper than a read for each.
  virtual void read_many(std::span<MemoryRead> reads) = 0;

  virtual std::vector<LoadedFile> files() = 0;
  virtual std::vector<Segment> segments(const LoadedFile& file) = 0;
  // By its name in the file, which is mangled. This searches: keep what it gives.
  virtual std::optional<Extent> symbol(const LoadedFile& file, std::string_view name) = 0;
  virtual std::optional<Extent> section(const LoadedFile& file, std::string_view name) = 0;
  // From the file, so also of a section that is not loaded. At most `most` bytes.
  virtual std::string section_bytes(const LoadedFile& file, std::string_view name, size_t most) = 0;

  // The frames of one instruction in a file: the inlined calls, then their function. Never empty.
  virtual Stack frames_at(Address instruction) = 0;
  virtual Place place_of(Address address) = 0;

  template <typename Value>
  std::optional<Value> value_at(Address address) {
    Value value{};
    const std::span bytes(reinterpret_cast<std::uint8_t*>(&value), sizeof value);
    return read(address, bytes) == sizeof value ? std::optional(value) : std::nullopt;
  }
};

}  // namespace conclevel::runtime
