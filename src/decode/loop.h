#pragma once

#include <array>

#include "src/decode/code.h"

namespace conclevel::decode {

// A set of a loop's instructions, by index.
using Members = std::uint64_t;
constexpr size_t kMaxLoopSize = 64;
constexpr Members member(size_t index) {
  return Members{1} << index;
}

// Instructions that can all reach one another, and how values flow between them.
class Loop {
 public:
  using Filter = std::function<bool(const Instruction&)>;
  enum class Extent { widest, tightest };

  // The loop through `ip` that is made of allowed instructions only. Paths through others count as
  // exits. It follows control flow, so it needs no function start and copes with any block order.
  static std::optional<Loop> through(Code& code, Address ip, const Filter& allowed, Extent extent);

  size_t size() const { return nodes_.size(); }
  // In order of address.
  const Instruction& operator[](size_t index) const { return *nodes_[index].instruction; }
  Members where(const std::function<bool(const Instruction&)>& test) const;
  Members predecessors(size_t index) const { return nodes_[index].predecessors; }
  // Where a branch leaves the loop for.
  std::optional<Address> exit(size_t index) const { return nodes_[index].exit; }

  // The instructions that went into these registers' values, as instruction `index` sees them.
  Members sources(size_t index, RegisterSet registers) const;
  Members address_sources(size_t index) const;
  // Those of its data and its address, and the instruction itself if it loads.
  Members inputs(size_t index) const;
  // The instructions whose result goes into their own next result: counters, sums, cursors.
  Members carried() const;

 private:
  struct Node {
    const Instruction* instruction = nullptr;
    Members predecessors = 0;
    std::optional<Address> exit;
    std::array<Members, kRegisterCount> sources{};
  };

  void trace_values();

  std::vector<Node> nodes_;
};

}  // namespace conclevel::decode
