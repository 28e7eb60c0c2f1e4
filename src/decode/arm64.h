#pragma once

#include "src/decode/instruction.h"

// Encodings are from the Arm Architecture Reference Manual, "A64 Instruction Set Encoding".
namespace conclevel::decode {

// Register 31 is the stack pointer in addresses and a few sums, and zero everywhere else.
constexpr Register kSp = 31;

struct Arm64Word {
  std::uint32_t bits;

  bool matches(std::uint32_t mask, std::uint32_t value) const { return (bits & mask) == value; }
  bool bit(int index) const { return (bits >> index) & 1; }
  std::uint64_t field(int high, int low) const {
    return (bits >> low) & ((std::uint64_t{2} << (high - low)) - 1);
  }
  // Sign-extended, modulo 2^64.
  std::uint64_t signed_field(int high, int low) const {
    return field(high, low) - (bit(high) ? std::uint64_t{2} << (high - low) : 0);
  }
  Register reg(int low) const { return field(low + 4, low); }
  // The register in the five bits from `low`, where 31 is the zero register.
  RegisterSet data(int low) const { return reg(low) == 31 ? 0 : only(reg(low)); }
};

// Where the register fields begin.
constexpr int kRd = 0;  // also Rt, which is loaded or stored
constexpr int kRn = 5;
constexpr int kRt2 = 10;
constexpr int kRm = 16;  // also Rs, in atomics

// Fills in an instruction of the "loads and stores" group.
void describe_arm64_memory(Arm64Word word, Instruction& out);

}  // namespace conclevel::decode
