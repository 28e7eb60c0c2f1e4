#include "src/decode/code.h"

#include <algorithm>
#include <string_view>

namespace conclevel::decode {
namespace {

// Chunks are aligned, so none begins in an unmapped page and goes on into a mapped one. They
// overlap by the longest instruction, so that none is split.
constexpr Address kChunkBytes = 512;
constexpr Address kChunkOverlap = 15;

std::vector<std::uint8_t> read_chunk(CodeSource& source, Address chunk) {
  std::vector<std::uint8_t> bytes(kChunkBytes + kChunkOverlap);
  bytes.resize(std::min(source.read(chunk, bytes), bytes.size()));
  return bytes;
}

size_t hash_of(Bytes bytes) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace

void Fingerprint::add(Address chunk, Bytes bytes) {
  hashes_.emplace_back(chunk, hash_of(bytes));
}

bool Fingerprint::matches(CodeSource& source, ChunkHashes& recent) const {
  return std::ranges::all_of(hashes_, [&](const auto& entry) {
    const auto [now, unread] = recent.try_emplace(entry.first);
    if (unread) {
      const std::vector<std::uint8_t> bytes = read_chunk(source, entry.first);
      if (!bytes.empty()) now->second = hash_of(bytes);
    }
    // A process that has gone leaves nothing to read, and its last samples are of the old code.
    return now->second.value_or(entry.second) == entry.second;
  });
}

void Fingerprint::add_to(ChunkHashes& recent) const {
  for (const auto& [chunk, hash] : hashes_) recent[chunk] = hash;
}

const Instruction* Code::at(Address address) {
  const auto [entry, fresh] = instructions_.try_emplace(address);
  std::optional<Instruction>& instruction = entry->second;
  if (fresh) instruction = front_end_.summarise(bytes_at(address), address);
  return instruction ? &*instruction : nullptr;
}

size_t Code::length_at(Address address) {
  return front_end_.measure(bytes_at(address));
}

Fingerprint Code::fingerprint() const {
  Fingerprint result;
  for (const auto& [chunk, bytes] : chunks_) {
    if (!bytes.empty()) result.add(chunk, bytes);
  }
  return result;
}

Bytes Code::bytes_at(Address address) {
  const Address offset = address % kChunkBytes;
  const auto [entry, fresh] = chunks_.try_emplace(address - offset);
  if (fresh) entry->second = read_chunk(source_, entry->first);
  const Bytes bytes = entry->second;
  return offset < bytes.size() ? bytes.subspan(offset) : Bytes{};
}

}  // namespace conclevel::decode
