#pragma once

#include <unordered_map>

#include "src/runtime/go/program.h"

namespace conclevel::runtime::go {

// Names objects. A channel always lives on the heap, as most locks do, so an object without a
// symbol takes the name of a global variable that points to it.
class Places {
 public:
  Places(Target& target, const Program& program) : target_(target), program_(program) {}

  const Place& of(Address object, double now);

 private:
  void index_globals();
  std::string global_pointing_to(Address object);

  Target& target_;
  const Program& program_;
  double indexed_at_ = 0;
  std::optional<std::vector<std::pair<Address, Address>>> globals_;  // value and address, sorted
  std::unordered_map<Address, Place> known_;
};

}  // namespace conclevel::runtime::go
