#pragma once

#include <map>

#include "src/runtime/jvm/bytes.h"

namespace conclevel::runtime::jvm {

// HotSpot's description of itself: the tables that libjvm exports as gHotSpotVM*, and its flags.
class VmStructs {
 public:
  // The names that one thing has had, such as "Thread::_osthread". The first that is found holds.
  using Aliases = std::initializer_list<std::string_view>;

  // Empty if there are no such tables, as in another JVM or before libjvm has set them up.
  static std::optional<VmStructs> read(Target& target);

  std::optional<Field> find(Aliases names) const;
  std::string_view type_of(std::string_view field) const;
  // A flag of type bool, such as "UseCompressedOops". False if this VM has none of the name.
  bool flag(std::string_view name) const;
  // The feature release, such as 17; 0 early in the VM's start.
  int version() const;

  // These three are for what the reader cannot do without. See `missing`.
  Field field(Aliases names);
  size_t size_of(std::string_view type);
  std::int64_t constant(Aliases names);
  // The first name that was asked for in vain; empty if there is none.
  const std::string& missing() const { return missing_; }

  Target& target() const { return *target_; }

 private:
  template <typename Value>
  using ByName = std::map<std::string, Value, std::less<>>;
  struct Member {
    Address offset = 0;
    std::string type;
  };

  explicit VmStructs(Target& target) : target_(&target) {}
  void read_flags();
  void miss(std::string_view name);

  Target* target_;
  ByName<Member> members_;
  ByName<size_t> sizes_;
  ByName<std::int64_t> constants_;
  ByName<Address> flags_;
  std::string missing_;
};

// The C string at each address; empty where there is none, or a very long one.
std::vector<std::string> read_strings(Target& target, std::span<const Address> addresses);

}  // namespace conclevel::runtime::jvm
