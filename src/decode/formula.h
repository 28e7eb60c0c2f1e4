#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "conclevel/model/basics.h"
#include "conclevel/model/registers.h"

namespace conclevel::decode {

// 0 to 31 are Registers::general.
using Register = std::uint8_t;
constexpr Register kThreadPointer = 32;
constexpr Register kFlags = 33;
constexpr Register kRegisterCount = 34;

using RegisterSet = std::uint64_t;
constexpr RegisterSet only(Register reg) {
  return RegisterSet{1} << reg;
}

enum class Width : std::uint8_t { full, unsigned32, signed32 };

struct Term {
  Register reg = 0;
  std::uint64_t scale = 1;
  Width width = Width::full;

  bool operator==(const Term&) const = default;
};

// A sum of scaled registers and a constant, modulo 2^64: an address, or a register's value.
struct Formula {
  std::uint64_t constant = 0;
  std::vector<Term> terms;

  static Formula of(Register reg, std::uint64_t plus = 0) { return {plus, {{reg}}}; }
  bool operator==(const Formula&) const = default;

  RegisterSet registers() const;
  Address evaluate(const Registers& values) const;
  // Replaces each register by what `value_of` gives. Empty if that is, or the result is no sum.
  std::optional<Formula> substitute(
      const std::function<std::optional<Formula>(Register)>& value_of) const;
};

}  // namespace conclevel::decode
