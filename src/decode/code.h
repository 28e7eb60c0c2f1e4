#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "conclevel/decode/decoder.h"
#include "src/decode/instruction.h"

namespace conclevel::decode {

// The hashes of chunks of code as they were last read; empty for one that could not be.
using ChunkHashes = std::unordered_map<Address, std::optional<size_t>>;

// Which bytes a conclusion rests on, so that rewritten code can be noticed.
class Fingerprint {
 public:
  void add(Address chunk, Bytes bytes);
  // Reads only the chunks that `recent` lacks, and adds them.
  bool matches(CodeSource& source, ChunkHashes& recent) const;
  void add_to(ChunkHashes& recent) const;

 private:
  std::vector<std::pair<Address, size_t>> hashes_;
};

// The instructions near one sample. Reads each byte, and decodes each instruction, once.
class Code {
 public:
  Code(const FrontEnd& front_end, CodeSource& source) : front_end_(front_end), source_(source) {}

  const FrontEnd& front_end() const { return front_end_; }
  // Null if there is none. Valid as long as this object.
  const Instruction* at(Address address);
  size_t length_at(Address address);
  Fingerprint fingerprint() const;

 private:
  Bytes bytes_at(Address address);

  const FrontEnd& front_end_;
  CodeSource& source_;
  std::map<Address, std::vector<std::uint8_t>> chunks_;
  std::map<Address, std::optional<Instruction>> instructions_;
};

}  // namespace conclevel::decode
