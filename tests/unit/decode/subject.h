#pragma once

#include <map>
#include <string>
#include <vector>

#include "conclevel/decode/decoder.h"

namespace conclevel::test {

// The code of one of the objects that mk/decode.mk makes from subjects/, as if it were loaded.
class CodeSubject : public CodeSource {
 public:
  struct Symbol {
    Address start = 0;
    Address end = 0;
    bool function = false;
  };
  static constexpr Address kBase = 0x400000;

  explicit CodeSubject(const std::string& name);

  size_t read(Address address, std::span<std::uint8_t> into) override;
  std::optional<Address> function_start(Address address) override;
  bool may_change(Address) override { return jit; }

  Address operator[](const std::string& name) const { return symbols.at(name).start; }

  Arch arch = Arch::x86_64;
  std::vector<std::uint8_t> text;
  std::map<std::string, Symbol> symbols;
  bool jit = false;  // no function starts, and the code may be rewritten
  size_t reads = 0;
};

}  // namespace conclevel::test
