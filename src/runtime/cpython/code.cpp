#include "src/runtime/cpython/code.h"

#include <algorithm>
#include <cstring>

#include "src/runtime/cpython/tables.h"

namespace conclevel::runtime::cpython {
namespace {

constexpr size_t kLongestTable = 256 << 10;
constexpr size_t kMostCodeBytes = 8 << 20;
constexpr size_t kMostCodeBytesPerLook = 2 << 20;
constexpr size_t kMostPositions = 64;

// What follows the last folder that holds libraries.
std::string_view path_in_library(std::string_view file) {
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
    if (const size_t at = file.rfind(folder); at != std::string_view::npos) {
      return file.substr(at + folder.size());
    }
  }
  // As in /usr/lib/python3.13t/ and /usr/lib64/python39.zip/.
  for (const std::string_view folder : {"/lib/python3", "/lib64/python3"}) {
    const size_t at = file.rfind(folder);
    if (at == std::string_view::npos) continue;
    const size_t end = file.find_first_not_of("0123456789.tzip", at + folder.size());
    if (end != std::string_view::npos && file[end] == '/') return file.substr(end + 1);
  }
  return {};
}

}  // namespace

std::string library_module(std::string_view file) {
  constexpr std::string_view kFrozen = "<frozen ";
  if (file.starts_with(kFrozen) && file.ends_with('>')) {
    return std::string(file.substr(kFrozen.size(), file.size() - kFrozen.size() - 1));
  }
  std::string_view path = path_in_library(file);
  for (const std::string_view ending : {".py", "/__init__"}) {
    if (path.ends_with(ending)) path.remove_suffix(ending.size());
  }
  std::string module(path);
  std::ranges::replace(module, '/', '.');
  return module;
}

std::string_view Code::short_name() const {
  return std::string_view(name).substr(name.rfind('.') + 1);
}

bool Code::is_generator() const {
  constexpr std::int32_t kGenerator = 0x20, kCoroutine = 0x80, kAsyncGenerator = 0x200;
  return (head.flags & (kGenerator | kCoroutine | kAsyncGenerator)) != 0;
}

Code::Position Code::position(int minor, int offset) {
  if (const auto known = positions.find(offset); known != positions.end()) return known->second;
  if (positions.size() == kMostPositions) positions.clear();
  return positions[offset] = {lines ? line_at(minor, *lines, head.first_line, offset) : 0,
                              handler_depth(handlers, offset)};
}

Frame Code::frame(int line) const {
  return {.function = module.empty() ? name : module + "." + name,
          .file = file,
          .line = line,
          .library = !module.empty(),
          .language = Language::python};
}

void Codes::begin_look() {
  ++look_;
  read_in_look_ = 0;
}

std::optional<Code::Head> Codes::head_at(Address address) {
  const Layout& layout = objects_.layout();
  // From the type, which ends the header, to the last field that we want.
  std::array<std::uint8_t, 136> raw{};
  const auto wanted = std::span(raw).first(8 + layout.code.lines + 8);
  if (objects_.target().read(address + layout.header - 8, wanted) != wanted.size()) {
    return std::nullopt;
  }
  const auto take = [&](auto& field, Address offset) {
    std::memcpy(&field, &raw.at(offset + 8), sizeof field);
  };
  Address type = 0;
  std::memcpy(&type, raw.data(), sizeof type);
  if (objects_.name_of_type(type) != "code") return std::nullopt;
  Code::Head head;
  take(head.file, layout.code.file);
  take(head.name, layout.code.name);
  take(head.lines, layout.code.lines);
  take(head.names, layout.code.names);
  take(head.first_line, layout.code.first_line);
  take(head.flags, layout.code.flags);
  if (layout.minor >= 11) {
    take(head.instructions, 0);
    take(head.handlers, layout.code.names + 8);
    take(head.local_count, layout.code.local_count);
  }
  return head;
}

// A program that compiles code as it runs may get every address again, for another name.
bool Codes::is_current(const Code& code, const Code::Head& head) {
  return code.head == head && (!code.module.empty() || (objects_.text(head.name) == code.name &&
                                                        objects_.text(head.file) == code.file));
}

std::shared_ptr<Code> Codes::load(const Code::Head& head) {
  if (read_in_look_ > kMostCodeBytesPerLook) return nullptr;
  auto name = objects_.text(head.name);
  auto file = objects_.text(head.file);
  if (!name || !file) return nullptr;
  auto code = std::make_shared<Code>(Code{++serial_, head, std::move(*name), std::move(*file)});
  code->module = library_module(code->file);
  code->lines = objects_.bytes(head.lines, kLongestTable);
  code->handlers = objects_.bytes(head.handlers, kLongestTable).value_or("");
  const size_t size = sizeof(Code) + code->name.size() + 2 * code->file.size() +
                      code->lines.value_or("").size() + code->handlers.size();
  read_in_look_ += size;
  bytes_ += size;
  return code;
}

std::shared_ptr<Code> Codes::at(Address address) {
  if (bytes_ > kMostCodeBytes) {
    known_.clear();
    bytes_ = 0;
  }
  const auto known = known_.find(address);
  if (known != known_.end() && known->second.checked == look_) return known->second.code;
  const auto head = head_at(address);
  if (!head) return nullptr;
  const bool same = known != known_.end() && is_current(*known->second.code, *head);
  std::shared_ptr<Code> code = same ? known->second.code : load(*head);
  if (code) known_[address] = {code, look_};
  return code;
}

}  // namespace conclevel::runtime::cpython
