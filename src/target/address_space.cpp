#include "src/target/address_space.h"

#include "conclevel/base/clock.h"
#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

bool is_reserve(const Mapping& mapping) {
  return !mapping.readable && mapping.inode == 0;
}

// glibc's further arenas are aligned to 64 MB, and grow into a reserve that ends on the next 64.
bool looks_like_arena(const Mapping& mapping, const Mapping* next) {
  constexpr Address kArena = 64 << 20;
  return mapping.start % kArena == 0 && next != nullptr && is_reserve(*next) &&
         next->start == mapping.end && next->end % kArena == 0;
}

// A thread's stack has a small guard right below it.
bool looks_like_stack(const Mapping& mapping, const Mapping* previous) {
  constexpr Address kLargestGuard = 64 << 10;
  return previous != nullptr && is_reserve(*previous) && previous->end == mapping.start &&
         previous->end - previous->start <= kLargestGuard;
}

}  // namespace

AddressSpace::AddressSpace(Process& process, Notes& notes, bool debuginfod)
    : process_(process), notes_(notes), debuginfod_(debuginfod) {
  refresh();
}

void AddressSpace::refresh() {
  std::vector<Mapping> mappings = process_.mappings();
  if (mappings.empty()) return;
  mappings_ = std::move(mappings);

  Modules known = std::exchange(modules_, {});
  bool changed = false;
  for (const Mapping& mapping : mappings_) {
    if (!mapping.executable || (mapping.inode == 0 && mapping.path != "[vdso]")) continue;
    // Code generators map these, to have a writable view and an executable one.
    if (mapping.shared && starts_with_any(mapping.path, {"/memfd:", "/dev/zero"})) continue;
    auto node = known.extract(mapping.start);
    if (node && node.mapped()->code() == mapping && !node.mapped()->replaced()) {
      modules_.insert(std::move(node));
    } else {
      modules_[mapping.start] = std::make_unique<Module>(mapping, process_, notes_, debuginfod_);
      changed = true;
    }
  }
  if (changed || !known.empty()) ++generation_;
}

// Stray addresses are common, and reading the map holds up the target's own calls to mmap.
void AddressSpace::refresh_if_due() {
  constexpr double kShareOfCpu = 0.002;
  constexpr double kShortestPause = 0.01;
  constexpr double kLongestPause = 2;
  if (monotonic_now() < next_refresh_) return;
  const double before = own_cpu_seconds();
  const unsigned generation = generation_;
  refresh();
  // While libraries are arriving, more are likely to follow.
  const double pause = generation != generation_ ? 0 : (own_cpu_seconds() - before) / kShareOfCpu;
  next_refresh_ = monotonic_now() + std::clamp(pause, kShortestPause, kLongestPause);
}

const Mapping* AddressSpace::known_mapping_at(Address address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

const Mapping* AddressSpace::mapping_at(Address address) {
  // What could not be accessed then has probably been put to use since.
  const Mapping* mapping = known_mapping_at(address);
  if (mapping == nullptr || !(mapping->readable || mapping->executable)) refresh_if_due();
  return known_mapping_at(address);
}

bool AddressSpace::is_code(Address address) {
  const Mapping* mapping = known_mapping_at(address);
  if (mapping != nullptr && mapping->executable) return true;
  refresh_if_due();
  mapping = known_mapping_at(address);
  return mapping != nullptr && mapping->executable;
}

Module* AddressSpace::module_with_code(Address address) {
  Module* module = known_module_with_code(address);
  if (module == nullptr || !module->check_replaced()) return module;
  refresh();
  return known_module_with_code(address);
}

Module* AddressSpace::module_with_data(Address address) {
  Module* module = known_module_with_data(address);
  if (module == nullptr || !module->check_replaced()) return module;
  refresh();
  return known_module_with_data(address);
}

Module* AddressSpace::known_module_with_code(Address address) {
  if (!is_code(address)) return nullptr;
  const auto found = modules_.find(known_mapping_at(address)->start);
  return found != modules_.end() ? found->second.get() : nullptr;
}

// Variables follow their module's code, and constants may come before it.
Module* AddressSpace::known_module_with_data(Address address) {
  if (mapping_at(address) == nullptr) return nullptr;
  const auto after = modules_.upper_bound(address);
  if (after != modules_.begin() && std::prev(after)->second->contains(address)) {
    return std::prev(after)->second.get();
  }
  const bool constant = after != modules_.end() && known_mapping_at(address)->inode != 0 &&
                        after->second->contains(address);
  return constant ? after->second.get() : nullptr;
}

std::string AddressSpace::region_of(Address address) {
  const Mapping* mapping = mapping_at(address);
  if (mapping == nullptr) return {};
  if (mapping->shared) return "shared memory";
  if (mapping->inode != 0) return std::string(file_name_of(mapping->path));
  const Mapping* previous = mapping != &mappings_.front() ? mapping - 1 : nullptr;
  const Mapping* next = mapping != &mappings_.back() ? mapping + 1 : nullptr;
  if (mapping->path == "[heap]" || looks_like_arena(*mapping, next)) return "heap";
  if (mapping->path == "[stack]" || looks_like_stack(*mapping, previous)) return "stack";
  return "anonymous memory";
}

}  // namespace conclevel::target
