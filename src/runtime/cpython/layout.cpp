// The offsets are offsetof() in each version's own headers, on a 64-bit machine. They hold for all
// of its patch releases. What is read through them is checked again where it is used.
#include "src/runtime/cpython/layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/runtime/cpython/objects.h"

namespace conclevel::runtime::cpython {
namespace {

constexpr int kOldestMinor = 9;
constexpr int kNewestMinor = 14;

// From 3.13, _PyRuntime begins with a table of offsets, _Py_DebugOffsets.
using OffsetTable = std::array<std::uint64_t, 64>;
constexpr std::uint64_t kCookie = 0x7970677562656478;  // "xdebugpy"
constexpr std::uint64_t kLargestOffset = 1 << 20;

// Which words of that table we use. Its order changes with each minor version.
struct TableWords {
  size_t interpreters, next_interpreter, threads, gil, next_thread, frame, thread_id;
  size_t position, locals, file, bytecode;
};
constexpr TableWords kWords313{5, 8, 9, 14, 21, 23, 24, 31, 32, 35, 43};
constexpr TableWords kWords314{5, 8, 9, 15, 24, 26, 27, 34, 35, 40, 48};

// False if the table contradicts what we know of the version, as in a pre-release.
bool take_offsets(const OffsetTable& table, Layout& layout) {
  const TableWords& at = layout.minor == 13 ? kWords313 : kWords314;
  layout.interpreters = table[at.interpreters];
  layout.gil = table[at.gil];
  layout.interpreter = {table[at.next_interpreter], table[at.threads]};
  layout.thread = {table[at.next_thread], table[at.thread_id], table[at.frame]};
  return std::max({layout.interpreters, layout.gil, layout.interpreter.next,
                   layout.interpreter.threads, layout.thread.next, layout.thread.thread_id,
                   layout.thread.frame}) < kLargestOffset &&
         table[at.position] == layout.frame.position && table[at.locals] == layout.frame.locals &&
         table[at.file] == layout.header + layout.code.file &&
         table[at.bytecode] == layout.header + layout.code.bytecode;
}

// Before 3.11 there is no Py_Version, and a file's name may say nothing: go by what each added.
// 0 for anything older than 3.9.
int minor_version(Target& target, const LoadedFile& file) {
  if (const auto symbol = target.symbol(file, "Py_Version")) {
    const auto version = target.value_at<std::uint32_t>(symbol->start).value_or(0);
    return version >> 24 == 3 ? static_cast<int>(version >> 16 & 0xff) : 0;
  }
  if (target.symbol(file, "Py_NewRef")) return 10;
  return target.symbol(file, "PyCMethod_New") ? 9 : 0;
}

Discovery unreadable(std::string_view why) {
  return {.problem = fmt::format("Python's own frames and locks are not shown, because {}.", why)};
}

Discovery discover_in(Target& target, const LoadedFile& file, Address runtime) {
  const int minor = minor_version(target, file);
  const auto table = target.value_at<OffsetTable>(runtime).value_or(OffsetTable{});
  const bool has_table = table[0] == kCookie;
  auto layout = layout_of(minor, has_table && table[2] != 0);
  if (!layout) {
    return unreadable(fmt::format("this is {}, and conclevel reads CPython 3.{} to 3.{}",
                                  minor == 0 ? "an older version" : fmt::format("3.{}", minor),
                                  kOldestMinor, kNewestMinor));
  }
  // An object's header is as we expect if `code` is named, and is itself a `type`.
  const auto code_type = target.symbol(file, "PyCode_Type");
  if ((minor >= 13 && !(has_table && take_offsets(table, *layout))) || !code_type ||
      Objects(target, *layout).name_of_type(code_type->start) != "code") {
    return unreadable(fmt::format("this build of 3.{} lays out its data in an unknown way", minor));
  }
  return {.build = Build{*layout, runtime, file.name}};
}

}  // namespace

std::optional<Layout> layout_of(int minor, bool free_threaded) {
  if (minor < kOldestMinor || minor > kNewestMinor || (free_threaded && minor < 13)) {
    return std::nullopt;
  }
  // 3.9, and then what each version changed.
  Layout is{
      .minor = minor,
      .free_threaded = free_threaded,
      .header = free_threaded ? 32U : 16U,
      .interpreters = 32,
      .gil = 352,
      .interpreter = {.next = 0, .threads = 8},
      .thread = {.next = 8, .thread_id = 176, .frame = 24},
      .frame = {.previous = 24,
                .code = 32,
                .position = 104,
                .globals = 48,
                .locals = 360,
                .blocks = 112},
      .code = {.file = 88, .name = 96, .first_line = 24, .flags = 20, .names = 48, .lines = 104},
      .ascii_text = 32,
      .wide_text = 56,
      .cached_keys = 848};
  if (minor >= 10) {
    is.frame.position = 96;
    is.frame.blocks = 104;
    is.frame.locals = 352;
    is.cached_keys = 856;
  }
  if (minor >= 11) {
    is.interpreters = 40;
    is.gil = 360;
    is.interpreter.threads = 16;
    is.thread = {.next = 8, .thread_id = 152, .frame = 56, .cframe = 8};
    is.frame = {
        .previous = 48, .code = 32, .position = 56, .globals = 8, .locals = 72, .owner = 69};
    is.code = {.file = 96,
               .name = 112,  // co_qualname
               .first_line = 56,
               .flags = 32,
               .names = 16,
               .lines = 120,
               .local_count = 60,
               .bytecode = 168};
  }
  if (minor >= 12) {
    is.gil = 384;
    is.interpreter.threads = 72;
    is.thread = {.next = 8, .thread_id = 136, .frame = 56, .cframe = 0};
    is.frame = {.previous = 8, .code = 0, .position = 56, .globals = 24, .locals = 72, .owner = 70};
    is.code.first_line = 52;
    is.code.local_count = 56;
    is.code.bytecode = 176;
    is.ascii_text = 24;
    is.wide_text = 40;
    is.cached_keys = 864;
  }
  if (minor >= 13) is.code.bytecode = 184;
  if (minor >= 14) {
    is.frame.locals = 80;
    is.frame.owner = free_threaded ? 78 : 74;
    is.code.bytecode = free_threaded ? 200 : 192;
  }
  return is;
}

Discovery discover(Target& target) {
  Discovery found = unreadable("no file of the process exports _PyRuntime");
  for (const LoadedFile& file : target.files()) {
    if (!file.program && !file.name.starts_with("libpython")) continue;
    const auto runtime = target.symbol(file, "_PyRuntime");
    if (!runtime) continue;
    found = discover_in(target, file, runtime->start);
    if (!found.build) continue;
    // A program with its own CPython may load a second, which never starts.
    if (target.value_at<Address>(runtime->start + found.build->layout.interpreters).value_or(0)) {
      break;
    }
    found = unreadable("its interpreter has not started");
  }
  return found;
}

}  // namespace conclevel::runtime::cpython
