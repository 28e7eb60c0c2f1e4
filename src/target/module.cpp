#include "src/target/module.h"

#include <dwarf.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include "conclevel/base/clock.h"
#include "conclevel/model/registers.h"
#include "src/target/files.h"
#include "src/target/names/demangle.h"
#include "src/target/names/library.h"
#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

// x86-64: the return address lies just above what the function has pushed.
FrameRules go_frame_rules(int stack_used) {
  constexpr unsigned kStackPointer = 7;
  constexpr unsigned kReturnAddress = 16;
  const Dwarf_Word used = stack_used;
  return {.frame_address = {{DW_OP_bregx, kStackPointer, used + 8}},
          .saved = {{kReturnAddress, {{DW_OP_bregx, kStackPointer, used}}}},
          .return_register = kReturnAddress};
}

Stack go_frames(const GoTable& table, Address linked) {
  Stack frames;
  for (const auto& [function, file, line] : table.lines_at(linked)) {
    frames.push_back({.function = function, .file = file, .line = line, .language = Language::go});
  }
  return frames;
}

}  // namespace

Module::Module(Mapping code, Process& process, Notes& notes, bool debuginfod)
    : code_(std::move(code)),
      process_(process),
      notes_(notes),
      debuginfod_(debuginfod),
      name_(file_name_of(code_.path)),
      // A program is its user's own, but for Java's launcher.
      library_(code_.path == process.executable()
                   ? code_.path.ends_with("/bin/java")
                   : is_library_module(process.path_in_root(code_.path))) {
  if (code_.path != process.executable()) stamp_ = process.stamp_of(code_);
  if (Binary::descriptors_to_spare()) binary();
}

// After dlclose, the next library usually gets the same addresses, and no lookup misses.
bool Module::check_replaced() {
  constexpr double kPause = 0.1;
  if (!stamp_ || monotonic_now() < next_check_) return false;
  next_check_ = monotonic_now() + kPause;
  const std::optional<FileStamp> stamp = process_.stamp_of(code_);
  // A file that is written over keeps its line in the memory map, so only this tells.
  replaced_ = stamp && stamp != stamp_;
  return stamp != stamp_;
}

Fd Module::open_file() {
  if (code_.inode != 0) return process_.open_mapped(code_);
  // The vdso is a whole ELF file that exists only in memory.
  std::vector<std::uint8_t> bytes(std::min<Address>(code_.end - code_.start, 1 << 20));
  const size_t size = process_.read(code_.start, bytes);
  Fd copy(size > 0 ? memfd_create("vdso", MFD_CLOEXEC) : -1);
  if (copy) write_all(copy.get(), {reinterpret_cast<const char*>(bytes.data()), size});
  return copy;
}

Binary* Module::binary() {
  if (!std::exchange(opened_, true)) binary_ = Binary::share(open_file());
  return binary_.get();
}

std::optional<Address> Module::find_bias() {
  if (binary() == nullptr) return std::nullopt;
  for (const Elf64_Phdr& segment : binary_->elf().segments()) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
        segment.p_offset < code_.offset + (code_.end - code_.start) &&
        code_.offset < segment.p_offset + segment.p_filesz) {
      return code_.start - code_.offset + segment.p_offset - segment.p_vaddr;
    }
  }
  return std::nullopt;
}

bool Module::is_elf() {
  if (!std::exchange(placed_, true)) bias_ = find_bias();
  return bias_.has_value();
}

bool Module::contains(Address address) {
  return is_elf() && std::ranges::any_of(binary_->elf().segments(), [&](const Elf64_Phdr& segment) {
           return segment.p_type == PT_LOAD && address - *bias_ - segment.p_vaddr < segment.p_memsz;
         });
}

std::vector<Segment> Module::segments() {
  std::vector<Segment> segments;
  for (const Elf64_Phdr& segment : binary_->elf().segments()) {
    if (segment.p_type != PT_LOAD) continue;
    segments.push_back({{segment.p_vaddr + bias_.value_or(0), segment.p_memsz},
                        (segment.p_flags & PF_W) != 0,
                        (segment.p_flags & PF_X) != 0});
  }
  return segments;
}

std::optional<Extent> Module::loaded(std::optional<Extent> linked) const {
  if (linked) linked->start += bias_.value_or(0);
  return linked;
}

size_t Module::read_code(Address address, std::span<std::uint8_t> into) {
  if (binary() == nullptr) return 0;
  return read_at(binary_->fd(), address - code_.start + code_.offset, into.data(),
                 std::min<Address>(into.size(), code_.end - address));
}

const DebugFile& Module::debug_file() {
  if (debug_file_) return *debug_file_;
  const std::string path = process_.path_in_root(code_.path);
  DebugFile found;
  if (!DebugInfo::is_in(binary_->elf())) {
    found = find_debug_file(*binary_, path, process_);
    if (!found.binary && debuginfod_ && code_.inode != 0) {
      found = {fetch_debug_file(binary_->elf().build_id(), notes_), ""};
    }
  }
  return debug_file_.emplace(found.binary ? found : DebugFile{binary_, path});
}

// Symbols are enough for a library's frames, and libc's DWARF alone takes 10 MB to unpack.
DebugInfo* Module::debug_info() {
  if (debug_info_) return *debug_info_;
  debug_info_ = nullptr;
  if (library_) return nullptr;
  Binary& file = *debug_file().binary;
  DebugInfo& info = file.debug_info();
  if (!info.problem().empty()) {
    notes_.add(fmt::format("The debug information of {} {}, so its code has no source lines.",
                           name_, info.problem()));
    return nullptr;
  }
  if (!file.has_supplement()) {
    if (auto more = find_supplement(debug_file(), process_, debuginfod_, notes_)) {
      file.set_supplement(std::move(more));
    }
  }
  return debug_info_.emplace(&info);
}

std::optional<Symbol> Module::symbol_at(Address linked) {
  const bool complete = binary_->elf().section(".symtab") != nullptr;
  auto symbol = (complete ? binary_ : debug_file().binary)->symbols().at(linked);
  return symbol ? symbol : binary_->symbols().at(linked);
}

std::optional<Address> Module::function_start(Address address) {
  if (!is_elf()) return std::nullopt;
  const Address linked = address - *bias_;
  if (const auto start = binary_->functions().start_of(linked)) return *start + *bias_;
  if (const auto go = binary_->go_table().function_at(linked)) return go->start + *bias_;
  if (const auto symbol = symbol_at(linked)) return symbol->start + *bias_;
  return std::nullopt;
}

std::string Module::function_name(Address address) {
  const auto symbol = is_elf() ? symbol_at(address - *bias_) : std::nullopt;
  return symbol ? readable_name(symbol->name) : std::string();
}

bool Module::is_go(Address address) {
  return is_elf() && binary_->go_table().function_at(address - *bias_);
}

// Compilers give each function an entry in .eh_frame, and musl is built without. That tells its
// code from the user's in a static program, even a stripped one. glibc leaves the note.
bool Module::is_linked_in_musl(Address linked) {
  const ElfFile& elf = binary_->elf();
  if (code_.path != process_.executable() || elf.section(".interp") != nullptr ||
      elf.section(".note.ABI-tag") != nullptr) {
    return false;
  }
  const FunctionIndex& functions = binary_->functions();
  const auto main = binary_->symbols().named("main");
  const bool user_has_entries =
      main ? functions.start_of(main->start).has_value() : !functions.empty();
  return user_has_entries && !functions.start_of(linked);
}

std::optional<FrameRules> Module::find_frame_rules(Address linked) {
  if (auto rules = frame_rules_at(binary_->eh_frame().table(), linked)) return rules;
  if (const auto go = binary_->go_table().function_at(linked); go && kHostArch == Arch::x86_64) {
    // These begin a stack, or move to another one.
    if (starts_with_any(go->name, {"runtime.goexit", "runtime.mstart", "runtime.mcall"}) &&
        go->name.find_first_of("01") == std::string::npos) {
      return FrameRules{.outermost = true};
    }
    if (go->stack_used) return go_frame_rules(*go->stack_used);
  }
  if (library_ || !DebugInfo::has_frames(debug_file().binary->elf())) return std::nullopt;
  DebugInfo* info = debug_info();
  return info != nullptr ? frame_rules_at(info->frame_table(), linked) : std::nullopt;
}

const FrameRules* Module::frame_rules(Address address) {
  if (!is_elf()) return nullptr;
  const Address linked = address - *bias_;
  const auto& rules = binary_->frame_rules().get(linked, [&] { return find_frame_rules(linked); });
  return rules ? &*rules : nullptr;
}

Stack Module::frames_at(Address address) {
  if (binary() == nullptr) {
    notes_.add(fmt::format(
        "{} cannot be opened, so its code has no names: if it was deleted, or belongs to another "
        "user, run as root.",
        name_));
  } else if (binary_->elf().damaged()) {
    notes_.add(fmt::format("{} is truncated or malformed, so names may be missing.", name_));
  }
  if (!is_elf()) return {{"", "", 0, name_, address - code_.start + code_.offset, library_}};

  const Address linked = address - *bias_;
  // Go's own table says all that its DWARF does, and needs no unpacking.
  Stack frames = go_frames(binary_->go_table(), linked);
  const bool go = !frames.empty();
  if (DebugInfo* info = go ? nullptr : debug_info()) frames = info->frames_at(linked);
  if (frames.empty()) frames.emplace_back();
  // The symbol says more than DWARF does about lambdas and the bodies of OpenMP regions.
  if (const auto symbol = go ? std::nullopt : symbol_at(linked)) {
    frames.back().function = readable_name(symbol->name);
  }
  if (!library_ && !DebugInfo::is_in(debug_file().binary->elf()) && !go) {
    notes_.add(fmt::format(
        "{} has no debug information, so its code has no source lines: build it with -g, or "
        "install its debug symbols.",
        name_));
  }
  const bool library = library_ || (is_linked_in_musl(linked) && !is_go(address));
  for (Frame& frame : frames) {
    frame.module = name_;
    frame.offset = linked;
    frame.library = library || is_library_code(frame.function, frame.file);
  }
  return frames;
}

std::string Module::data_name(Address address) {
  if (!is_elf()) return {};
  const Address linked = address - *bias_;
  const auto symbol = symbol_at(linked);
  if (!symbol) return {};
  const Address offset = linked - symbol->start;
  DebugInfo* info = debug_info();
  const auto path = info != nullptr ? info->member_path(symbol->start, offset) : std::nullopt;
  return readable_name(symbol->name) + path.value_or(offset > 0 ? fmt::format("+{}", offset) : "");
}

}  // namespace conclevel::target
