#include "src/runtime/go/program.h"

#include <algorithm>

namespace conclevel::runtime::go {
namespace {

// Takes fields from one structure, and remembers the first that is not as expected.
class FieldPicker {
 public:
  FieldPicker(const Types& types, std::string_view name, std::string& missing)
      : name_(name), fields_(types.fields_of(name)), missing_(missing) {}

  Field if_present(std::string_view name, Address size) {
    const auto found = fields_.find(name);
    if (found == fields_.end() || found->second.size != size) return {};
    end_ = std::max(end_, found->second.offset + size);
    return found->second;
  }
  Field exact(std::string_view name, Address size) { return needed(name, if_present(name, size)); }
  // A word of a field that is itself a structure.
  Field word_in(std::string_view name, Address offset) {
    const auto found = fields_.find(name);
    if (found == fields_.end() || found->second.size < offset + kWord) return needed(name, {});
    end_ = std::max(end_, found->second.offset + offset + kWord);
    return {found->second.offset + offset, kWord};
  }
  // Since Go 1.26 some are two words, of which the collector may blank the first.
  Field pointer(std::string_view name) {
    return word_in(name, if_present(name, 2 * kWord).size > 0 ? kWord : 0);
  }
  size_t end() const { return end_; }

 private:
  Field needed(std::string_view name, Field field) {
    if (field.size == 0 && missing_.empty()) missing_ = name_ + "." + std::string(name);
    return field;
  }

  std::string name_;
  Fields fields_;
  std::string& missing_;
  size_t end_ = 0;
};

Layout layout_in(const Types& types, std::string& missing) {
  FieldPicker g(types, "runtime.g", missing);
  FieldPicker gobuf(types, "runtime.gobuf", missing);
  FieldPicker sudog(types, "runtime.sudog", missing);
  FieldPicker hchan(types, "runtime.hchan", missing);
  const auto saved = [&](std::string_view name) {
    return g.word_in("sched", gobuf.exact(name, kWord).offset);
  };
  return {
      .g = {g.word_in("stack", 0), g.word_in("stack", kWord), g.pointer("m"), saved("sp"),
            saved("pc"), saved("lr"), g.pointer("syscallsp"), g.pointer("syscallpc"),
            g.exact("atomicstatus", 4), g.exact("goid", 8), g.exact("waitreason", 1),
            g.exact("trackingSeq", 1), g.if_present("trackingStamp", 8), g.pointer("gopc"),
            g.pointer("waiting"), g.if_present("sleepWhen", 8), g.end()},
      .sudog = {sudog.pointer("g"), sudog.pointer("elem"), sudog.pointer("waitlink"),
                sudog.pointer("c"), sudog.end()},
      .hchan = {hchan.exact("dataqsiz", 8), hchan.exact("elemsize", 2), hchan.pointer("elemtype"),
                hchan.word_in("recvq", 0), hchan.word_in("sendq", 0), hchan.end()},
      .procid = FieldPicker(types, "runtime.m", missing).exact("procid", 8),
      .max_open = FieldPicker(types, "sql.DB", missing).if_present("maxOpen", 8),
      .max_conns_per_host =
          FieldPicker(types, "http.Transport", missing).if_present("MaxConnsPerHost", 8)};
}

// mov disp32(%rip), REG. Bytes that only look like one give addresses that fail the later checks.
std::vector<Address> x86_globals(std::string_view code, Address start) {
  constexpr size_t kLength = 7;
  std::vector<Address> globals;
  for (size_t at = 0; at + kLength <= code.size(); ++at) {
    if ((load<std::uint32_t>(code, at) & 0xc7fffb) == 0x058b48) {
      globals.push_back(start + at + kLength + load<std::int32_t>(code, at + 3));
    }
  }
  return globals;
}

// adrp REG, PAGE; add REG, REG, #OFFSET
std::vector<Address> arm64_globals(std::string_view code, Address start) {
  std::vector<Address> globals;
  for (size_t at = 0; at + 8 <= code.size(); at += 4) {
    const auto adrp = load<std::uint32_t>(code, at);
    const auto add = load<std::uint32_t>(code, at + 4);
    if ((adrp & 0x9f000000) != 0x90000000 || (add & 0xffc00000) != 0x91000000) continue;
    const std::uint32_t field = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    const std::int64_t pages = static_cast<std::int32_t>(field << 11) >> 11;
    globals.push_back(((start + at) & ~Address{0xfff}) + pages * 4096 + (add >> 10 & 0xfff));
  }
  return globals;
}

// A stripped program names no globals, but this function loads the two before any other.
bool find_goroutine_list(Target& target, Program& program) {
  constexpr size_t kCodeBytes = 160;
  const auto start = program.table.function_named("runtime.forEachGRace");
  if (!start) return false;
  const std::string code = read_bytes(target, *start, kCodeBytes);
  auto globals = (program.arch == Arch::arm64 ? arm64_globals : x86_globals)(code, *start);
  const std::vector<Segment> segments = target.segments(program.file);
  std::erase_if(globals, [&](Address global) {
    return std::ranges::none_of(
        segments, [&](const Segment& part) { return part.writable && part.contains(global); });
  });
  if (globals.size() < 2) return false;
  program.goroutine_count = globals[0];
  program.goroutine_list = globals[1];

  // The first goroutine proves the list, and the layout too: Go code started it.
  const auto word_at = [&](Address at) { return target.value_at<Address>(at).value_or(0); };
  const auto& g = program.layout.g;
  const std::string first = read_bytes(target, word_at(word_at(globals[1])), g.bytes);
  return word_at(globals[0]) > 0 && program.table.function_at(value_of(first, g.gopc)) &&
         value_of(first, g.stack_lo) <= value_of(first, g.stack_hi);
}

GoTable table_of(Target& target, const LoadedFile& file) {
  constexpr Address kMostDataBytes = 32 << 20;
  std::optional<Extent> section;
  for (const std::string_view name : GoTable::kModuleSections) {
    if (!section) section = target.section(file, name);
  }
  const Extent data = section.value_or(Extent{});
  return {read_bytes(target, data.start, std::min(data.size, kMostDataBytes)),
          [&target](Address address, size_t size) { return read_bytes(target, address, size); }};
}

}  // namespace

Discovery discover_program(Target& target) {
  const std::vector<LoadedFile> files = target.files();
  const auto file = std::ranges::find(files, true, &LoadedFile::program);
  if (file == files.end()) return {.problem = "its executable was not found"};

  Program program{*file, table_of(target, *file)};
  if (program.table.empty()) return {.problem = "its table of functions was not found"};
  program.arch = program.table.has_fixed_width_code() ? Arch::arm64 : Arch::x86_64;
  const GoTable::Range types = program.table.types();
  program.types = {types.start, types.end - types.start};

  std::string missing;
  program.layout = layout_in(Types(target, program.types), missing);
  if (!missing.empty()) return {.problem = "it does not describe " + missing};
  if (!find_goroutine_list(target, program)) return {.problem = "its list of them was not found"};
  return {std::move(program)};
}

}  // namespace conclevel::runtime::go
