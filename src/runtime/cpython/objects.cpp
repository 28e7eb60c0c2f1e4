#include "src/runtime/cpython/objects.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace conclevel::runtime::cpython {
namespace {

constexpr size_t kMostTypes = 1024;
constexpr size_t kLongestTypeName = 128;
constexpr size_t kLongestText = 512;
constexpr size_t kMostTupleItems = 256;
constexpr size_t kMostEntries = 2048;
constexpr size_t kMostNamedAttributes = 48;

// In a type, from the end of its header.
constexpr Address kTypeName = 8, kTypeSize = 16, kTypeFlags = 152, kTypeDictOffset = 272;
constexpr Address kInlineValues = 1 << 2, kManagedDict = 1 << 4, kMakesTypes = Address{1} << 31;

std::span<std::uint8_t> writable(std::string& text) {
  return {reinterpret_cast<std::uint8_t*>(text.data()), text.size()};
}

void append_utf8(std::string& text, std::uint32_t point) {
  if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) point = 0xfffd;
  const int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  constexpr std::array<std::uint32_t, 4> kLeads{0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads.at(more) | point >> (6 * more));
  for (int shift = 6 * (more - 1); shift >= 0; shift -= 6) {
    text += static_cast<char>(0x80 | (point >> shift & 0x3f));
  }
}

}  // namespace

std::vector<Address> Objects::words(Address start, size_t count) {
  std::vector<Address> read(count);
  const std::span into(reinterpret_cast<std::uint8_t*>(read.data()), count * sizeof(Address));
  if (count > 0 && target_.read(start, into) != into.size()) read.clear();
  return read;
}

std::string Objects::name_of_type(Address type) {
  if (type == 0) return {};
  if (const auto known = type_names_.find(type); known != type_names_.end()) return known->second;
  const Address metatype = word(type + layout_.header - 8);
  if ((word(metatype + layout_.header + kTypeFlags) & kMakesTypes) == 0) return {};
  std::string name(kLongestTypeName, '\0');
  name.resize(target_.read(word(type + layout_.header + kTypeName), writable(name)));
  const size_t end = name.find('\0');
  if (end == std::string::npos) return {};
  name.resize(end);
  if (type_names_.size() == kMostTypes) forget_types();
  return type_names_[type] = name;
}

std::optional<std::string> Objects::text(Address object) {
  struct Head {
    Address type, length, hash;
    std::uint32_t state;
  };
  const Address fields = object + layout_.header;
  const auto head = target_.value_at<Head>(fields - 8);
  if (!head || name_of_type(head->type) != "str") return std::nullopt;
  // Three bits of width, then "compact" and "ASCII".
  const auto state = head->state >> (layout_.free_threaded && layout_.minor >= 14 ? 8 : 2);
  const size_t width = state & 7;
  if (!std::has_single_bit(width) || (state & 8) == 0) return std::nullopt;
  const bool ascii = (state & 16) != 0 && width == 1;
  std::string raw(std::min<size_t>(head->length, kLongestText) * width, '\0');
  const Address start = fields + (ascii ? layout_.ascii_text : layout_.wide_text);
  if (target_.read(start, writable(raw)) != raw.size()) return std::nullopt;
  if (ascii) return raw;
  std::string utf8;
  for (size_t at = 0; at < raw.size(); at += width) {
    std::uint32_t point = 0;
    std::memcpy(&point, &raw[at], width);
    append_utf8(utf8, point);
  }
  return utf8;
}

std::optional<std::string> Objects::bytes(Address object, size_t most) {
  const Address size = word(object + layout_.header);
  if (size > most || type_of(object) != "bytes") return std::nullopt;
  std::string data(size, '\0');
  if (target_.read(object + layout_.header + 16, writable(data)) != size) return std::nullopt;
  return data;
}

bool Objects::tuple_has(Address tuple, std::string_view wanted) {
  if (type_of(tuple) != "tuple") return false;
  const Address size = tuple + layout_.header;
  const auto items =
      words(size + (layout_.minor >= 14 ? 16 : 8), std::min<size_t>(word(size), kMostTupleItems));
  return std::ranges::any_of(items, [&](Address item) { return text(item) == wanted; });
}

// The keys are a head, a hash table of indices, and then the entries in their order.
std::vector<Objects::Entry> Objects::entries_of(Address keys, Address values) {
  const std::vector<Address> head = words(keys, 5);
  if (head.empty()) return {};
  Address start = 0;
  size_t count = 0;
  size_t stride = 3;  // hash, key, value
  if (layout_.minor >= 11) {
    start = keys + 32 + (Address{1} << (head[1] >> 8 & 31));
    count = head[3];
    if ((head[1] >> 16 & 0xff) != 0) stride = 2;  // str keys keep their own hashes
  } else {
    const Address slots = head[1];
    start = keys + 40 + slots * (slots <= 0xff ? 1 : slots <= 0xffff ? 2 : 4);
    count = head[4];
  }
  count = std::min(count, kMostEntries);
  const std::vector<Address> table = words(start, count * stride);
  std::vector<Address> own;
  if (values != 0) own = words(values + (layout_.minor >= 13 ? 8 : 0), count);
  if (table.empty() || (values != 0 && own.empty())) return {};
  std::vector<Entry> found;
  for (size_t i = 0; i < count; ++i) {
    const size_t last = (i + 1) * stride - 1;
    const Entry entry{table[last - 1], values != 0 ? own[i] : table[last]};
    if (entry.key != 0 && entry.value != 0) found.push_back(entry);
  }
  return found;
}

std::vector<Objects::Entry> Objects::entries(Address dict) {
  if (type_of(dict) != "dict") return {};
  return entries_of(word(dict + layout_.header + 16), word(dict + layout_.header + 24));
}

std::vector<Objects::Entry> Objects::attributes(Address object) {
  const Address type = word(object + layout_.header - 8);
  if (name_of_type(type).empty()) return {};
  const Address fields = type + layout_.header;
  const Address flags = word(fields + kTypeFlags);
  if (layout_.minor < 11 || (flags & kManagedDict) == 0) {
    const auto offset = static_cast<std::int64_t>(word(fields + kTypeDictOffset));
    return offset > 0 ? entries(word(object + offset)) : std::vector<Entry>();
  }
  // Until somebody asks for its __dict__, an instance has only the values of its class's keys.
  const Address dict = word(object - (layout_.free_threaded ? 8 : 24));
  if (dict != 0 && dict % 2 == 0) return entries(dict);
  Address values = 0;
  if (layout_.minor == 11) values = word(object - 32);
  if (layout_.minor == 12 && dict != 0) values = dict + 1;
  if (layout_.minor >= 13 && (flags & kInlineValues) != 0) {
    values = object + word(fields + kTypeSize);
    if (target_.value_at<std::uint8_t>(values + 3) != 1) return {};  // "valid"
  }
  return values != 0 ? entries_of(word(fields + layout_.cached_keys), values)
                     : std::vector<Entry>();
}

Address Objects::attribute(Address object, std::string_view name) {
  std::vector<Entry> all = attributes(object);
  all.resize(std::min(all.size(), kMostNamedAttributes));
  const auto found = std::ranges::find_if(all, [&](Entry one) { return text(one.key) == name; });
  return found != all.end() ? found->value : 0;
}

}  // namespace conclevel::runtime::cpython
