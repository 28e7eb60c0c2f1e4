#pragma once

#include <memory>
#include <optional>
#include <span>

#include "conclevel/model/registers.h"
#include "conclevel/model/snapshot.h"

namespace conclevel {

// The code of one process.
class CodeSource {
 public:
  virtual ~CodeSource() = default;
  // Reads as much as it can, and says how much.
  virtual size_t read(Address address, std::span<std::uint8_t> into) = 0;
  // The start of the function around an address, where unwind tables or symbols give it.
  virtual std::optional<Address> function_start(Address address) = 0;
  // Whether the code is in no file, so that it may be rewritten (JIT).
  virtual bool may_change(Address address) = 0;
};

// What a timer sample's time went to.
struct Decoded {
  Access access = Access::unknown;
  Address address = 0;  // 0 if there is none, or the registers no longer give it
  std::uint8_t size = 0;
  Address code = 0;  // the instruction that is charged, or for a spin the head of its loop
};

// A sample lands just after the slow instruction. This finds that instruction, and rebuilds its
// address from the sampled registers. It caches its work for each sampled address, within a bound.
class Decoder {
 public:
  Decoder(Arch arch, CodeSource& code);
  ~Decoder();

  Decoded decode(const Registers& registers);
  // For when other code may have been mapped at the same addresses.
  void forget();
  // Code that may be rewritten is read once between two calls of this.
  void recheck();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace conclevel
