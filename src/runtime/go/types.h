#pragma once

#include <map>

#include "src/runtime/go/memory.h"

// The descriptions of types that a Go program keeps for reflection and for its collector. They
// survive stripping, and give the offset of each field in the release that built it.
namespace conclevel::runtime::go {

struct Field {
  Address offset = 0;
  Address size = 0;
};
using Fields = std::map<std::string, Field, std::less<>>;

class Types {
 public:
  // Copies the descriptions, so keep it only while they are searched.
  Types(Target& target, Extent all);

  // The fields of a structure such as "runtime.g"; none if it is not described.
  Fields fields_of(std::string_view name) const;

 private:
  Fields fields_at(Address description) const;

  Address start_;
  std::string bytes_;
};

// As Go spells it, such as "*sql.Conn"; empty if it cannot be read.
std::string type_name(Target& target, Extent all, Address type);

}  // namespace conclevel::runtime::go
