#pragma once

#include <unordered_map>

#include "src/runtime/cpython/layout.h"

namespace conclevel::runtime::cpython {

// Reads Python's built-in objects. Any address may be given: a type is checked before its fields
// are believed.
class Objects {
 public:
  struct Entry {
    Address key = 0;
    Address value = 0;
  };

  Objects(Target& target, const Layout& layout) : target_(target), layout_(layout) {}

  Target& target() const { return target_; }
  const Layout& layout() const { return layout_; }
  // 0 if it cannot be read.
  Address word(Address address) const { return target_.value_at<Address>(address).value_or(0); }

  // "_thread.lock", "Queue"; empty if it is no type.
  std::string name_of_type(Address type);
  std::string type_of(Address object) { return name_of_type(word(object + layout_.header - 8)); }
  // A local that an inner function uses is kept in a cell.
  Address out_of_cell(Address local) {
    return type_of(local) == "cell" ? word(local + layout_.header) : local;
  }
  // Classes can be freed, so call this now and then.
  void forget_types() { type_names_.clear(); }

  // A str as UTF-8, cut short if it is very long.
  std::optional<std::string> text(Address object);
  // Empty if it has more than `most`.
  std::optional<std::string> bytes(Address object, size_t most);
  // Whether a tuple has this str among its first few hundred items.
  bool tuple_has(Address tuple, std::string_view wanted);

  // The first thousands of a dict's entries.
  std::vector<Entry> entries(Address dict);
  // The attributes that an instance of a Python class keeps in its dict.
  std::vector<Entry> attributes(Address object);
  Address attribute(Address object, std::string_view name);  // 0 if it has none

 private:
  // `values` is 0 unless the keys are shared among instances.
  std::vector<Entry> entries_of(Address keys, Address values);
  std::vector<Address> words(Address start, size_t count);

  Target& target_;
  Layout layout_;
  std::unordered_map<Address, std::string> type_names_;
};

}  // namespace conclevel::runtime::cpython
