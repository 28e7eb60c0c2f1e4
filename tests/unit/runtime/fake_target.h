#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "conclevel/runtime/target.h"

namespace conclevel::test {

// A process that is only bytes in memory, for the unit tests and fuzzers of the runtimes' readers.
class FakeTarget : public runtime::Target {
 public:
  struct File {
    LoadedFile loaded;
    std::vector<Segment> segments;
    std::map<std::string, Extent, std::less<>> symbols;
    std::map<std::string, Extent, std::less<>> sections;
    std::map<std::string, std::string, std::less<>> section_bytes;
  };

  // The reference lasts as long as the target.
  File& add_file(const std::string& name, bool program = false) {
    constexpr Address kApart = 0x100000;
    const Address code = (files_.size() + 1) * kApart;
    return files_[code] = File{{name, program, code}};
  }

  // Makes `size` bytes readable, as zeros. Regions must not overlap, and no read spans two.
  void map(Address start, size_t size) { memory_[start].assign(size, 0); }
  void map(Address start, std::span<const std::uint8_t> bytes) {
    memory_[start].assign(bytes.begin(), bytes.end());
  }
  void unmap(Address start) { memory_.erase(start); }
  // Maps a region at an address that is not in use, with a hole after it.
  Address allocate(size_t size) {
    constexpr Address kAlignment = 64;
    const Address start = unused_;
    unused_ += (size / kAlignment + 2) * kAlignment;
    map(start, size);
    return start;
  }

  // These throw if the place is not mapped.
  void write(Address address, std::string_view bytes) {
    const std::span<std::uint8_t> room = mapped_from(address);
    if (room.size() < bytes.size()) throw std::out_of_range("a write to unmapped memory");
    std::ranges::copy(bytes, room.begin());
  }
  template <typename Value>
  void put(Address address, const Value& value) {
    write(address, {reinterpret_cast<const char*>(&value), sizeof value});
  }

  std::map<Address, std::vector<std::uint8_t>>& memory() { return memory_; }

  std::map<Address, Stack> frames;  // each holds from its address up to the next
  std::map<Address, Place> places;
  // Runs before each read, so that a test can change the memory under its reader.
  std::function<void(Address)> before_read;
  size_t reads_made = 0;
  size_t bytes_read = 0;

  size_t read(Address address, std::span<std::uint8_t> into) override {
    if (before_read) before_read(address);
    const std::span<std::uint8_t> there = mapped_from(address);
    const size_t size = std::min(there.size(), into.size());
    std::copy_n(there.begin(), size, into.begin());
    ++reads_made;
    bytes_read += size;
    return size;
  }
  void read_many(std::span<MemoryRead> reads) override {
    for (MemoryRead& one : reads) one.done = read(one.address, one.into) == one.into.size();
  }

  std::vector<LoadedFile> files() override {
    std::vector<LoadedFile> loaded;
    loaded.reserve(files_.size());
    for (const auto& [code, file] : files_) loaded.push_back(file.loaded);
    return loaded;
  }
  std::vector<Segment> segments(const LoadedFile& file) override {
    return files_.at(file.code).segments;
  }
  std::optional<Extent> symbol(const LoadedFile& file, std::string_view name) override {
    return look_up(files_.at(file.code).symbols, name);
  }
  std::optional<Extent> section(const LoadedFile& file, std::string_view name) override {
    return look_up(files_.at(file.code).sections, name);
  }
  std::string section_bytes(const LoadedFile& file, std::string_view name, size_t most) override {
    return look_up(files_.at(file.code).section_bytes, name).value_or("").substr(0, most);
  }

  Stack frames_at(Address instruction) override {
    const auto next = frames.upper_bound(instruction);
    return next == frames.begin() ? Stack{{.offset = instruction}} : std::prev(next)->second;
  }
  Place place_of(Address address) override {
    return look_up(places, address).value_or(Place{.region = "anonymous memory"});
  }

 private:
  template <typename Map, typename Key>
  static std::optional<typename Map::mapped_type> look_up(const Map& map, const Key& key) {
    const auto found = map.find(key);
    return found == map.end() ? std::nullopt : std::optional(found->second);
  }

  std::span<std::uint8_t> mapped_from(Address address) {
    const auto next = memory_.upper_bound(address);
    if (next == memory_.begin()) return {};
    auto& [start, bytes] = *std::prev(next);
    return std::span(bytes).subspan(std::min<Address>(address - start, bytes.size()));
  }

  std::map<Address, File> files_;  // by LoadedFile::code
  std::map<Address, std::vector<std::uint8_t>> memory_;
  Address unused_ = 0x7000'0000'0000;
};

}  // namespace conclevel::test
