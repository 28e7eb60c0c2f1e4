#include "src/runtime/go/types.h"

#include <algorithm>

namespace conclevel::runtime::go {
namespace {

// See Type and StructType in Go's src/internal/abi.
struct TypeHead {
  std::uint64_t size, pointer_bytes;
  std::uint32_t hash;
  std::uint8_t flags, alignment, field_alignment, kind;
  Address equal, collector_data;
  std::uint32_t name, pointer_type;
};
struct StructType {
  TypeHead head;
  Address package, fields;
  std::uint64_t field_count;
};
struct StructField {
  Address name, type, offset;
};

constexpr size_t kLongestName = 127;  // whose length takes one byte

// A byte of flags, the length and the text.
std::string name_at(std::string_view bytes, Address offset) {
  const size_t length = load<std::uint8_t>(bytes, offset + 1);
  if (offset >= bytes.size() || length == 0 || length > kLongestName) return {};
  return std::string(bytes.substr(offset + 2, length));
}

}  // namespace

Types::Types(Target& target, Extent all) : start_(all.start) {
  // They come before whatever else is in that range, such as embedded files.
  constexpr Address kMostTypeBytes = 48 << 20;
  bytes_ = read_bytes(target, all.start, std::min(all.size, kMostTypeBytes));
}

// A type shares the name of the pointer to it, and refers to that name by its offset.
Fields Types::fields_of(std::string_view name) const {
  constexpr std::uint8_t kKindBits = 0x1f, kStruct = 25;
  const std::string spelt = static_cast<char>(name.size() + 1) + ("*" + std::string(name));
  const size_t length_at = bytes_.find(spelt, 1);
  if (length_at == std::string::npos) return {};
  const auto offset = static_cast<std::uint32_t>(length_at - 1);
  const std::string_view reference(reinterpret_cast<const char*>(&offset), sizeof offset);
  int tries = 16;
  for (size_t at = bytes_.find(reference); at != std::string::npos && tries > 0;
       at = bytes_.find(reference, at + 1)) {
    const Address description = at - offsetof(TypeHead, name);
    if ((start_ + description) % kWord != 0 ||
        (load<TypeHead>(bytes_, description).kind & kKindBits) != kStruct) {
      continue;
    }
    // A table of fields that holds together is the proof.
    if (Fields fields = fields_at(description); !fields.empty()) return fields;
    --tries;
  }
  return {};
}

Fields Types::fields_at(Address description) const {
  constexpr std::uint64_t kMostFields = 256, kLargestStruct = 1 << 16;
  const auto type = load<StructType>(bytes_, description);
  if (type.field_count > kMostFields || type.head.size > kLargestStruct) return {};
  Fields fields;
  Address end = 0;
  for (std::uint64_t i = 0; i < type.field_count; ++i) {
    const auto field = load<StructField>(bytes_, type.fields - start_ + i * sizeof(StructField));
    const Address size = load<TypeHead>(bytes_, field.type - start_).size;
    if (field.offset < end || field.offset > type.head.size ||
        size > type.head.size - field.offset) {
      return {};
    }
    end = field.offset + size;
    if (std::string name = name_at(bytes_, field.name - start_); !name.empty()) {
      fields[std::move(name)] = {field.offset, size};
    }
  }
  return fields;
}

std::string type_name(Target& target, Extent all, Address type) {
  constexpr std::uint8_t kHasExtraStar = 2;
  const auto head = all.contains(type) ? target.value_at<TypeHead>(type) : std::nullopt;
  if (!head || head->name >= all.size) return {};
  const std::string name = name_at(read_bytes(target, all.start + head->name, kLongestName + 2), 0);
  return (head->flags & kHasExtraStar) != 0 && !name.empty() ? name.substr(1) : name;
}

}  // namespace conclevel::runtime::go
