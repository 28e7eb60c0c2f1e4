#include "conclevel/target/image.h"

#include <fmt/format.h>

#include "src/target/address_space.h"
#include "src/target/jit_symbols.h"
#include "src/target/names/jit.h"
#include "src/target/text/scan.h"
#include "src/target/unwinder.h"

namespace conclevel {
namespace {

constexpr size_t kMostCalls = 48;
// Inlining multiplies frames: a call through the C++ library can bring ten.
constexpr size_t kMostFrames = 96;
constexpr size_t kCacheGeneration = 2048;

// Reading a driver's mapping can have effects. These under /dev are only memory.
bool is_device_mapping(const target::Mapping& mapping) {
  return target::starts_with_any(mapping.path, {"/dev/", "/sys/", "anon_inode:", "[vvar"}) &&
         !target::starts_with_any(mapping.path, {"/dev/shm/", "/dev/zero", "/dev/hugepages/"});
}

// What is known for as long as the modules stay as they are.
template <typename Value>
struct Remembered {
  Value value;
  unsigned generation = 0;  // of the address space; it is never 0 once there is a module
};

}  // namespace

struct Image::Impl {
  Impl(Pid pid, Options options)
      : process(pid, notes), space(process, notes, options.debuginfod), jit(process, notes) {}

  Frame generated_frame(Address instruction);
  // From the tables, or else from the code. Null if neither says; good until the next call.
  const target::FrameRules* frame_rules(const target::Unwinder& unwinder);
  // Null unless it is still loaded, and an ELF file.
  target::Module* module_of(const LoadedFile& file) const;

  target::Notes notes;
  target::Process process;
  target::AddressSpace space;
  target::JitSymbols jit;
  GeneratedCode* generated = nullptr;
  FrameFinder find_frame;
  target::AddressCache<Remembered<std::optional<target::FrameRules>>> found_rules{kCacheGeneration};
  target::AddressCache<Remembered<Stack>> frames{kCacheGeneration};
  target::AddressCache<Remembered<std::string>> data_names{kCacheGeneration};
};

Frame Image::Impl::generated_frame(Address instruction) {
  Frame frame{.offset = instruction};
  if (!space.is_code(instruction)) return frame;
  if (const target::JitSymbol* symbol = jit.at(instruction)) {
    frame = target::jit_frame(symbol->name);
    frame.offset = instruction;
  } else {
    notes.add(fmt::format(
        "Some code was generated at run time and has no names. They come from a perf map: for Java "
        "run `jcmd {} Compiler.perfmap` first, and start Node.js with --perf-basic-prof.",
        process.status().process));
  }
  return frame;
}

const target::FrameRules* Image::Impl::frame_rules(const target::Unwinder& unwinder) {
  const Address instruction = unwinder.instruction();
  target::Module* module = space.module_with_code(instruction);
  if (module == nullptr) return nullptr;
  if (const target::FrameRules* rules = module->frame_rules(instruction)) return rules;
  if (!find_frame) return nullptr;
  auto& known =
      found_rules.get(instruction, [] { return Remembered<std::optional<target::FrameRules>>(); });
  if (known.generation != space.generation()) {
    known = {std::nullopt, space.generation()};
    // Go keeps frame pointers, and switches stacks in ways that cannot be followed.
    const auto layout = module->is_go(instruction)
                            ? std::nullopt
                            : find_frame(unwinder.site().ip, unwinder.after_call());
    if (layout) known.value = target::rules_for(*layout);
  }
  return known.value ? &*known.value : nullptr;
}

target::Module* Image::Impl::module_of(const LoadedFile& file) const {
  const auto found = space.modules().find(file.code);
  return found != space.modules().end() && found->second->is_elf() ? found->second.get() : nullptr;
}

Image::Image(Pid pid, Options options) : impl_(std::make_unique<Impl>(pid, options)) {}
Image::~Image() = default;

void Image::refresh() {
  impl_->space.refresh();
}

unsigned Image::generation() const {
  return impl_->space.generation();
}

size_t Image::read(Address address, std::span<std::uint8_t> into) {
  size_t done = 0;
  while (done < into.size()) {
    const Address at = address + done;
    std::span<std::uint8_t> part = into.subspan(done);
    // What is not in the map may be newer than the map, and is tried all the same.
    const target::Mapping* mapping = impl_->space.mapping_at(at);
    if (mapping != nullptr) {
      if (is_device_mapping(*mapping)) break;
      part = part.first(std::min<Address>(part.size(), mapping->end - at));
    }
    // Reading a process's memory takes its mmap_lock, and reading a file does not.
    size_t got = 0;
    if (mapping != nullptr && mapping->executable && !mapping->shared) {
      if (target::Module* module = impl_->space.module_with_code(at)) {
        got = module->read_code(at, part);
      }
    }
    if (got == 0) got = impl_->process.read(at, part);
    done += got;
    if (got < part.size()) break;
  }
  return done;
}

bool Image::still_running() {
  return impl_->process.still_running();
}

size_t Image::read_unchecked(Address address, std::span<std::uint8_t> into) {
  const target::Mapping* mapping = impl_->space.known_mapping_at(address);
  if (mapping != nullptr && is_device_mapping(*mapping)) return 0;
  return impl_->process.read_unchecked(address, into);
}

void Image::read_many_unchecked(std::span<MemoryRead> reads) {
  impl_->process.read_many_unchecked(reads, [&](Address address) {
    const target::Mapping* mapping = impl_->space.known_mapping_at(address);
    return mapping == nullptr || !is_device_mapping(*mapping);
  });
}

void Image::set_generated_code(GeneratedCode* code) {
  impl_->generated = code;
}

std::optional<Address> Image::function_start(Address address) {
  if (target::Module* module = impl_->space.module_with_code(address)) {
    return module->function_start(address);
  }
  const target::JitSymbol* symbol = impl_->jit.at(address);
  return symbol != nullptr ? std::optional(symbol->start) : std::nullopt;
}

bool Image::in_file(Address address) {
  const target::Mapping* mapping = impl_->space.mapping_at(address);
  return mapping != nullptr &&
         ((mapping->inode != 0 && !mapping->shared) || mapping->path == "[vdso]");
}

std::optional<FileOffset> Image::shared_location(Address address) {
  const target::Mapping* mapping = impl_->space.mapping_at(address);
  if (mapping == nullptr || !mapping->shared) return std::nullopt;
  return FileOffset{mapping->device, mapping->inode, mapping->offset + (address - mapping->start)};
}

const Stack& Image::frames_at(Address instruction) {
  target::Module* module = impl_->space.module_with_code(instruction);
  auto& known = impl_->frames.get(instruction, [] { return Remembered<Stack>(); });
  if (module == nullptr) {
    // Not for keeps: a perf map may yet appear, and generated code is replaced.
    known.value = impl_->generated != nullptr ? impl_->generated->frames_at(instruction) : Stack();
    if (known.value.empty()) known.value.push_back(impl_->generated_frame(instruction));
    known.generation = 0;
  } else if (known.generation != impl_->space.generation()) {
    known = {module->frames_at(instruction), impl_->space.generation()};
  }
  return known.value;
}

std::string Image::function_name(Address address) {
  target::Module* module = impl_->space.module_with_code(address);
  return module != nullptr ? module->function_name(address) : std::string();
}

void Image::set_frame_finder(FrameFinder finder) {
  impl_->find_frame = std::move(finder);
}

Stack Image::unwind(const Registers& registers, std::span<const std::uint8_t> stack,
                    std::vector<CallSite>* sites) {
  Stack result;
  target::Unwinder unwinder(registers, stack);
  for (size_t calls = 0; calls < kMostCalls && result.size() < kMostFrames; ++calls) {
    const Address instruction = unwinder.instruction();
    // A wrong step must not put what it found on the stack into a report.
    if (calls > 0 && !impl_->space.is_code(instruction)) break;
    if (sites != nullptr) sites->push_back(unwinder.site());
    if (impl_->generated != nullptr && impl_->space.module_with_code(instruction) == nullptr &&
        unwinder.step_through(*impl_->generated, result)) {
      if (unwinder.ended()) break;
      continue;
    }
    const Stack& frames = frames_at(instruction);
    result.insert(result.end(), frames.begin(), frames.end());
    const target::FrameRules* rules = impl_->frame_rules(unwinder);
    // glibc's clone and clone3 end their tables before the system call, where they have no frame.
    const bool frameless = calls == 0 && rules == nullptr &&
                           impl_->space.module_with_code(instruction) != nullptr &&
                           impl_->space.is_code(unwinder.leaf_return_address());
    if (frameless) {
      unwinder.step_out_of_leaf();
    } else if (!unwinder.step(rules)) {
      break;
    }
  }
  return result;
}

Place Image::place_of(Address address) {
  target::Module* module = impl_->space.module_with_data(address);
  if (module == nullptr) return {"", impl_->space.region_of(address)};
  auto& known = impl_->data_names.get(address, [] { return Remembered<std::string>(); });
  if (known.generation != impl_->space.generation()) {
    known = {module->data_name(address), impl_->space.generation()};
  }
  return {known.value, module->name()};
}

std::string Image::descriptor_name(int fd) {
  std::string link = impl_->process.descriptor_link(fd);
  if (link.starts_with('/')) return link;
  // "pipe:[1234]", "anon_inode:[eventfd]" or "anon_inode:inotify"
  std::string_view rest = link;
  std::string_view kind = target::take_until(rest, ':');
  if (kind == "anon_inode") {
    if (rest.starts_with('[')) rest.remove_prefix(1);
    kind = target::take_until(rest, ']');
  }
  return std::string(kind == "eventpoll" ? "epoll" : kind);
}

std::vector<LoadedFile> Image::files() {
  std::vector<LoadedFile> files;
  for (const auto& [start, module] : impl_->space.modules()) {
    files.push_back({module->name(), module->code().path == impl_->process.executable(), start});
  }
  return files;
}

std::vector<Segment> Image::segments(const LoadedFile& file) {
  target::Module* module = impl_->module_of(file);
  return module != nullptr ? module->segments() : std::vector<Segment>();
}

std::optional<Extent> Image::symbol(const LoadedFile& file, std::string_view name) {
  target::Module* module = impl_->module_of(file);
  return module != nullptr ? module->loaded(module->binary()->symbols().named(name)) : std::nullopt;
}

std::optional<Extent> Image::section(const LoadedFile& file, std::string_view name) {
  target::Module* module = impl_->module_of(file);
  const auto* section = module != nullptr ? module->binary()->elf().section(name) : nullptr;
  if (section == nullptr) return std::nullopt;
  return module->loaded(Extent{section->sh_addr, section->sh_size});
}

std::string Image::section_bytes(const LoadedFile& file, std::string_view name, size_t most) {
  target::Module* module = impl_->module_of(file);
  const auto* section = module != nullptr ? module->binary()->elf().section(name) : nullptr;
  if (section == nullptr) return {};
  return module->binary()->elf().bytes(section->sh_offset,
                                       std::min<size_t>(section->sh_size, most));
}

std::vector<std::string> Image::take_notes() {
  return impl_->notes.take();
}

}  // namespace conclevel
