#include "src/runtime/jvm/vm_structs.h"

namespace conclevel::runtime::jvm {
namespace {

constexpr size_t kMostRows = 4096;
constexpr size_t kRowsPerRead = 64;
constexpr size_t kWidestRow = 128;

// An array of rows, each `stride` bytes long.
class Rows {
 public:
  // It ends before the first row with no name.
  Rows(Target& target, Address first, size_t stride, Field name) : target_(target) {
    if (first == 0 || stride == 0 || stride > kWidestRow) return;
    std::vector<std::uint8_t> some(kRowsPerRead * stride);
    while (rows_.size() < kMostRows) {
      const size_t size = target.read(first + rows_.size() * stride, some);
      for (size_t at = 0; at < some.size(); at += stride) {
        if (at + stride > size) return;
        Block row({some.data() + at, stride});
        if (row[name] == 0) return;
        rows_.push_back(std::move(row));
      }
    }
  }

  const Block& operator[](size_t row) const { return rows_[row]; }
  std::vector<std::string> strings(Field column) const {
    std::vector<Address> addresses;
    addresses.reserve(rows_.size());
    for (const Block& row : rows_) addresses.push_back(row[column]);
    return read_strings(target_, addresses);
  }

 private:
  Target& target_;
  std::vector<Block> rows_;
};

// One of the exported tables. Variables such as gHotSpotVMTypeEntrySizeOffset give its columns.
class ExportedTable {
 public:
  ExportedTable(Target& target, const LoadedFile& file, std::string_view kind)
      : target_(target), file_(file), prefix_("gHotSpotVM" + std::string(kind)) {}

  Field column(const std::string& name, size_t size = kWord) const {
    return {variable("Entry" + name + "Offset"), size};
  }
  Rows rows(Field name) const {
    return {target_, variable("s"), variable("EntryArrayStride"), name};
  }

 private:
  std::uint64_t variable(const std::string& suffix) const {
    const auto symbol = target_.symbol(file_, prefix_ + suffix);
    return symbol ? read_field(target_, symbol->start, {}) : 0;
  }

  Target& target_;
  const LoadedFile& file_;
  std::string prefix_;
};

}  // namespace

std::vector<std::string> read_strings(Target& target, std::span<const Address> addresses) {
  std::map<Address, std::array<char, 80>> texts;
  for (const Address address : addresses) texts[address] = {};
  std::vector<MemoryRead> reads;
  for (auto& [address, text] : texts) {
    if (address != 0) reads.push_back({address, bytes_of(text)});
  }
  target.read_many(reads);
  for (const MemoryRead& read : reads) {
    if (!read.done) read.into[0] = 0;
  }
  std::vector<std::string> strings;
  strings.reserve(addresses.size());
  for (const Address address : addresses) {
    const auto& text = texts[address];
    const size_t length = strnlen(text.data(), text.size());
    strings.emplace_back(text.data(), length < text.size() ? length : 0);
  }
  return strings;
}

std::optional<VmStructs> VmStructs::read(Target& target) {
  const std::vector<LoadedFile> files = target.files();
  const auto library = std::ranges::find_if(
      files, [](const LoadedFile& file) { return file.name.starts_with("libjvm."); });
  if (library == files.end()) return std::nullopt;
  VmStructs vm(target);

  const ExportedTable structs(target, *library, "Struct");
  const Field owner = structs.column("TypeName");
  const Rows members = structs.rows(owner);
  const auto owners = members.strings(owner);
  if (owners.empty()) return std::nullopt;
  const auto names = members.strings(structs.column("FieldName"));
  const auto types = members.strings(structs.column("TypeString"));
  const Field is_static = structs.column("IsStatic", 4);
  const Field address = structs.column("Address");
  const Field offset = structs.column("Offset");
  for (size_t i = 0; i < owners.size(); ++i) {
    vm.members_[owners[i] + "::" + names[i]] = {
        members[i][members[i][is_static] != 0 ? address : offset], types[i]};
  }

  const auto each_row = [&](std::string_view kind, const std::string& key_column,
                            const std::string& value_column, size_t size, auto use) {
    const ExportedTable table(target, *library, kind);
    const Field key = table.column(key_column);
    const Field value = table.column(value_column, size);
    const Rows rows = table.rows(key);
    const auto keys = rows.strings(key);
    for (size_t i = 0; i < keys.size(); ++i) use(keys[i], rows[i][value]);
  };
  each_row("Type", "TypeName", "Size", kWord,
           [&](const std::string& name, std::uint64_t size) { vm.sizes_[name] = size; });
  each_row("IntConstant", "Name", "Value", 4, [&](const std::string& name, std::uint64_t value) {
    vm.constants_[name] = static_cast<std::int32_t>(value);
  });
  each_row("LongConstant", "Name", "Value", kWord,
           [&](const std::string& name, std::uint64_t value) {
             vm.constants_[name] = static_cast<std::int64_t>(value);
           });
  vm.read_flags();
  return vm;
}

void VmStructs::read_flags() {
  const Field name = field({"JVMFlag::_name"});
  const Field address = field({"JVMFlag::_addr"});
  const Rows rows(*target_, read_field(*target_, 0, field({"JVMFlag::flags"})), size_of("JVMFlag"),
                  name);
  const auto names = rows.strings(name);
  for (size_t i = 0; i < names.size(); ++i) flags_[names[i]] = rows[i][address];
}

std::optional<Field> VmStructs::find(Aliases names) const {
  for (const std::string_view name : names) {
    const auto member = members_.find(name);
    if (member == members_.end()) continue;
    const auto size = sizes_.find(member->second.type);
    return Field{member->second.offset, size != sizes_.end() ? size->second : kWord};
  }
  return std::nullopt;
}

std::string_view VmStructs::type_of(std::string_view field) const {
  const auto member = members_.find(field);
  return member != members_.end() ? std::string_view(member->second.type) : "";
}

bool VmStructs::flag(std::string_view name) const {
  const auto found = flags_.find(name);
  return found != flags_.end() && read_field(*target_, found->second, {0, 1}) != 0;
}

int VmStructs::version() const {
  const auto major = find({"Abstract_VM_Version::_vm_major_version"});
  return major ? static_cast<int>(read_field(*target_, 0, *major)) : 0;
}

Field VmStructs::field(Aliases names) {
  const auto found = find(names);
  if (!found) miss(*names.begin());
  return found.value_or(Field{});
}

size_t VmStructs::size_of(std::string_view type) {
  constexpr size_t kLargestStructure = 16 << 10;
  const auto found = sizes_.find(type);
  if (found != sizes_.end() && found->second <= kLargestStructure) return found->second;
  miss(type);
  return 0;
}

std::int64_t VmStructs::constant(Aliases names) {
  for (const std::string_view name : names) {
    if (const auto found = constants_.find(name); found != constants_.end()) return found->second;
  }
  miss(*names.begin());
  return 0;
}

void VmStructs::miss(std::string_view name) {
  if (missing_.empty()) missing_ = name;
}

}  // namespace conclevel::runtime::jvm
