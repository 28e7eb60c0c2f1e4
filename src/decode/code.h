#pragma once

#include <map>
#include <vector>

#include "conclevel/decode/decoder.h"
#include "src/decode/instruction.h"

namespace conclevel::decode {

// Which bytes a conclusion rests on, so that rewritten code can be noticed.
class Fingerprint {
 public:
  void add(Address chunk, Bytes bytes);
  bool matches(CodeSource& source) const;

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
