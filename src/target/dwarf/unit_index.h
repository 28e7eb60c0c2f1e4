#pragma once

#include <algorithm>
#include <map>
#include <unordered_map>
#include <vector>

#include "src/target/dwarf/die.h"

namespace conclevel::target {

// Entries by the code that they describe.
class CodeRanges {
 public:
  explicit CodeRanges(size_t most) : ranges_left_(most) {}

  void add(Dwarf_Die die);
  void sort();
  std::optional<Dwarf_Die> at(std::uint64_t address) const;

 private:
  struct Range {
    std::uint64_t start, end;
    size_t die;
  };
  size_t ranges_left_;
  std::vector<Range> ranges_;
  std::vector<Dwarf_Die> dies_;
};

// What one walk over a compilation unit finds: functions and variables by address, and the scopes,
// since an entry does not know its parent.
class UnitIndex {
 public:
  explicit UnitIndex(Dwarf_Die unit);

  std::optional<Dwarf_Die> function_at(std::uint64_t address) const;
  std::optional<Dwarf_Die> variable_at(std::uint64_t start) const;
  // The namespaces, types and functions around an entry, outermost first.
  std::vector<Dwarf_Die> scopes_of(Dwarf_Die die) const;

 private:
  struct Scope {
    Dwarf_Die die;
    const void* end;  // of its children; null if they run to the end of the parent
    int parent;
  };
  void walk(Dwarf_Die parent, int scope, int depth, bool in_std);

  CodeRanges functions_{kMostRangesInUnit};
  std::unordered_map<std::uint64_t, Dwarf_Die> variables_;
  std::vector<Scope> scopes_;  // in the order of the file
  size_t steps_left_ = 20'000'000;
};

// The units that have been walked so far.
class UnitIndexes {
 public:
  // Of the unit that `die` is in. Good until the next call.
  const UnitIndex& of(Dwarf_Die die);
  // "orders::Book::add", with the names as the compiler wrote them.
  std::string qualified_name(Dwarf_Die die);

 private:
  std::map<const void*, UnitIndex> units_;
};

}  // namespace conclevel::target
