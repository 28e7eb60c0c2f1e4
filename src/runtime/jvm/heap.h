#pragma once

#include "src/runtime/jvm/metadata.h"

namespace conclevel::runtime::jvm {

// An object, where it is until the next collection. False if there is none.
struct Object {
  Address address = 0;
  std::shared_ptr<JavaClass> type;

  explicit operator bool() const { return type != nullptr; }
};

// Java's objects. What is read of them only holds if the collector has not run meanwhile.
class Heap {
 public:
  struct Collector {
    Count collections = 0;
    bool active = false;  // it has stopped the program

    bool operator==(const Collector&) const = default;
  };

  Heap(VmStructs& vm, Metadata& metadata);

  // False under ZGC, where a reference may be stale until the program itself loads it.
  bool readable() const { return readable_; }
  Collector collector();

  Object object_at(Address address);
  // A handle is the address of a whole reference, outside the heap.
  Object object_behind(Address handle);
  Object reference(const Object& object, std::string_view field);
  std::uint64_t number(const Object& object, std::string_view field, size_t size);
  // In UTF-8, and cut short if it is long. Empty if it is no String.
  std::string text(const Object& string);
  // The class that a java.lang.Class stands for; null for any other object.
  std::shared_ptr<JavaClass> mirrored_class(const Object& object);

 private:
  // How a 32-bit number stands for an address.
  struct Compression {
    Address base = 0;
    std::uint64_t shift = 0;

    Address expand(std::uint64_t narrow) const {
      return narrow == 0 ? 0 : base + (narrow << (shift & 63));
    }
  };
  Compression compression(Field base, Field shift);

  Target& target_;
  Metadata& metadata_;
  bool readable_;
  Address heap_;
  Field collections_, active_, mirrored_offset_;
  std::optional<Compression> references_, classes_;
  std::optional<std::uint64_t> class_shift_in_mark_;  // with compact object headers
};

}  // namespace conclevel::runtime::jvm
