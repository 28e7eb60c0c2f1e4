#include "src/runtime/jvm/metadata.h"

#include "src/runtime/jvm/packages.h"

namespace conclevel::runtime::jvm {
namespace {

constexpr size_t kLongestName = 1024;
constexpr size_t kMostSuperclasses = 32;
constexpr size_t kMostFields = 512;
constexpr std::uint64_t kStaticField = 0x8;  // ACC_STATIC in a class file
// Of the VM's Array<u1> and Array<u2>.
constexpr Field kArrayLength{0, 4};
constexpr Address kArrayData = 4;

// The name of a generated class ends in its address, and that of a lambda in a serial number.
std::string readable_class_name(std::string name) {
  constexpr std::string_view kLambda = "$$Lambda";
  if (const size_t at = name.find(kLambda); at != std::string::npos) {
    name.resize(at + kLambda.size());
  }
  name.resize(std::min({name.size(), name.find("+0x"), name.find("/0x")}));
  std::ranges::replace(name, '/', '.');
  return name;
}

}  // namespace

Metadata::Metadata(VmStructs& vm)
    : target_(vm.target()),
      version_(vm.version()),
      symbol_length_(vm.field({"Symbol::_length"})),
      symbol_body_(vm.field({"Symbol::_body"})),
      class_size_(vm.size_of("InstanceKlass")),
      class_name_(vm.field({"Klass::_name"})),
      class_super_(vm.field({"Klass::_super"})),
      class_layout_(vm.field({"Klass::_layout_helper"})),
      class_pool_(vm.field({"InstanceKlass::_constants"})),
      field_stream_(vm.find({"InstanceKlass::_fieldinfo_stream"})),
      pool_size_(vm.size_of("ConstantPool")),
      pool_holder_(vm.field({"ConstantPool::_pool_holder"})),
      pool_length_(vm.field({"ConstantPool::_length"})),
      source_in_pool_(vm.find({"ConstantPool::_source_file_name_index"})),
      source_index_(vm.field(
          {"ConstantPool::_source_file_name_index", "InstanceKlass::_source_file_name_index"})),
      method_body_(vm.field({"Method::_constMethod"})),
      body_size_(vm.size_of("ConstMethod")),
      body_pool_(vm.field({"ConstMethod::_constants"})),
      body_words_(vm.field({"ConstMethod::_constMethod_size"})),
      body_flags_(vm.field({"ConstMethod::_flags._flags", "ConstMethod::_flags"})),
      body_code_size_(vm.field({"ConstMethod::_code_size"})),
      body_name_(vm.field({"ConstMethod::_name_index"})),
      has_lines_(vm.constant(
          {"ConstMethodFlags::_misc_has_linenumber_table", "ConstMethod::_has_linenumber_table"})),
      classes_(target_),
      methods_(target_) {
  if (!field_stream_) {
    field_array_ = vm.field({"InstanceKlass::_fields"});
    field_count_ = vm.field({"InstanceKlass::_java_fields_count"});
  }
}

void Metadata::doubt() {
  classes_.doubt();
  methods_.doubt();
}

std::string Metadata::symbol_at(Address address) {
  const size_t length = read_field(target_, address, symbol_length_);
  if (length > kLongestName) return "";
  const Block text(target_, address + symbol_body_.offset, length);
  // Memory that is no symbol is all but sure to hold a control character.
  if (std::ranges::any_of(text.bytes(), [](std::uint8_t byte) { return byte < ' '; })) return "";
  return {text.bytes().begin(), text.bytes().end()};
}

std::string Metadata::pool_symbol(Address pool, std::uint64_t index) {
  if (index == 0 || index >= read_field(target_, pool, pool_length_)) return "";
  return symbol_at(read_field(target_, pool, {pool_size_ + index * kWord}));
}

std::shared_ptr<JavaClass> Metadata::class_at(Address address) {
  if (auto known = classes_.find(address)) return known;
  const Address symbol = read_field(target_, address, class_name_);
  const std::string name = symbol_at(symbol);
  if (name.empty()) return nullptr;
  const std::uint64_t layout = read_field(target_, address, class_layout_);
  const bool array = static_cast<std::int32_t>(layout) < 0;
  const bool genuine = array ? name.starts_with('[')
                             : read_field(target_, read_field(target_, address, class_pool_),
                                          pool_holder_) == address;
  if (!genuine) return nullptr;
  classes_.charge(name.size());
  return classes_.add({address, 1},
                      {.address = address,
                       .name = readable_class_name(name),
                       .super = read_field(target_, address, class_super_),
                       .array_start = array ? (layout >> 16) & 0xff : 0},
                      {{address, class_name_, symbol}, {address, class_layout_, layout}});
}

std::optional<Address> Metadata::offset_of(JavaClass& type, std::string_view field) {
  if (const auto known = type.offsets.find(field); known != type.offsets.end())
    return known->second;
  std::vector<Address> lineage;
  for (auto at = class_at(type.address); at && lineage.size() < kMostSuperclasses;
       at = class_at(at->super)) {
    if (at->array_start == 0) lineage.push_back(at->address);
  }
  std::optional<Address> offset;
  for (; !offset && !lineage.empty(); lineage.pop_back()) {
    offset = declared_offset(lineage.back(), field);
  }
  return type.offsets[std::string(field)] = offset;
}

std::optional<Address> Metadata::declared_offset(Address type, std::string_view field) {
  const Block block(target_, type, class_size_);
  return field_stream_ ? offset_in_stream(block, field) : offset_in_array(block, field);
}

// Up to JDK 20 a field is six 16-bit numbers: access flags, name, signature, initial value, and the
// two halves of its offset, above two bits of tag.
std::optional<Address> Metadata::offset_in_array(const Block& type, std::string_view field) {
  constexpr size_t kRow = 12;
  const size_t count = std::min<size_t>(type[field_count_], kMostFields);
  const Block rows(target_, type[field_array_] + kArrayData, count * kRow);
  for (size_t at = 0; at < rows.bytes().size(); at += kRow) {
    if ((rows[{at, 2}] & kStaticField) == 0 &&
        pool_symbol(type[class_pool_], rows[{at + 2, 2}]) == field) {
      return rows[{at + 8, 4}] >> 2;
    }
  }
  return std::nullopt;
}

// Later it is packed: name, signature, offset, access flags, the VM's flags, and one more number
// for each of the flags "initialized", "generic" and "contended".
std::optional<Address> Metadata::offset_in_stream(const Block& type, std::string_view field) {
  const Address array = type[field_stream_.value_or(Field{})];
  const Block stream(target_, array + kArrayData, read_field(target_, array, kArrayLength));
  PackedNumbers numbers(stream.bytes(), version_);
  const size_t count = std::min<size_t>(numbers.next(), kMostFields);
  numbers.next();  // how many fields the VM has added after these
  for (size_t i = 0; i < count; ++i) {
    const std::uint32_t name = numbers.next();
    numbers.next();
    const std::uint32_t offset = numbers.next();
    const std::uint32_t access = numbers.next();
    const std::uint32_t flags = numbers.next();
    for (const unsigned optional : {1, 4, 16}) {
      if ((flags & optional) != 0) numbers.next();
    }
    if (numbers.failed()) break;
    if ((access & kStaticField) == 0 && pool_symbol(type[class_pool_], name) == field)
      return offset;
  }
  return std::nullopt;
}

std::shared_ptr<JavaMethod> Metadata::method_at(Address address) {
  if (auto known = methods_.find(address)) return known;
  if (address % kWord != 0) return nullptr;
  const Address body_at = read_field(target_, address, method_body_);
  const Block body(target_, body_at, body_size_);
  if (!body) return nullptr;
  const Address pool = body[body_pool_];
  const auto holder = class_at(read_field(target_, pool, pool_holder_));
  const std::string name = pool_symbol(pool, body[body_name_]);
  const Address size = body[body_words_] * kWord;
  if (!holder || name.empty() || body_size_ + body[body_code_size_] > size) return nullptr;

  const Address source =
      read_field(target_, source_in_pool_ ? pool : holder->address, source_index_);
  JavaMethod method{.frame = {.function = holder->name + "." + name,
                              .file = pool_symbol(pool, source),
                              .library = is_library_class(holder->name),
                              .language = Language::java},
                    .bytecodes = {body_at + body_size_, body[body_code_size_]}};
  if ((body[body_flags_] & has_lines_) != 0) read_lines(method, body_at + size);
  methods_.charge(method.frame.function.size() + method.frame.file.size() +
                  method.lines.size() * sizeof method.lines[0]);
  return methods_.add({address, 1}, std::move(method),
                      {{address, method_body_, body_at},
                       {body_at, body_pool_, pool},
                       {body_at, body_name_, body[body_name_]},
                       {pool, pool_holder_, holder->address}});
}

// The table follows the bytecodes. Each entry is a step in index and line: five bits and three, or
// the byte 0xff and two numbers. A zero ends it.
void Metadata::read_lines(JavaMethod& method, Address end) {
  constexpr Address kLongestTable = 64 << 10;
  const Address start = method.bytecodes.start + method.bytecodes.size;
  const Block table(target_, start, std::min(end - start, kLongestTable));
  PackedNumbers numbers(table.bytes(), version_);
  std::uint32_t index = 0;
  std::uint32_t line = 0;
  while (const std::uint8_t step = numbers.next_byte()) {
    index += step == 0xff ? numbers.next_signed() : step >> 3;
    line += step == 0xff ? numbers.next_signed() : step & 7;
    if (index > method.bytecodes.size || line > 0xffff) return method.lines.clear();
    method.lines.emplace_back(index, line);
  }
  if (numbers.failed()) method.lines.clear();
  std::ranges::sort(method.lines);
}

SharedStack Metadata::interpreted_frame(JavaMethod& method, Address index, bool in_vm) {
  SharedStack& frames = method.interpreted[{index, in_vm}];
  if (frames) return frames;
  // The interpreter steps past `monitorenter` before it waits, and so to the block's first line.
  constexpr std::uint64_t kMonitorEnter = 0xc2;
  if (in_vm && index > 0 &&
      read_field(target_, method.bytecodes.start, {index - 1, 1}) == kMonitorEnter) {
    --index;
  }
  methods_.charge(2 * sizeof(Frame) + method.frame.function.size() + method.frame.file.size());
  return frames = std::make_shared<const Stack>(Stack{frame_at(method, index)});
}

Frame frame_at(const JavaMethod& method, Address index) {
  Frame frame = method.frame;
  const auto after = std::ranges::partition_point(
      method.lines, [&](const auto& entry) { return entry.first <= index; });
  if (after != method.lines.begin()) frame.line = static_cast<int>(std::prev(after)->second);
  return frame;
}

}  // namespace conclevel::runtime::jvm
