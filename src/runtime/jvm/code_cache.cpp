#include "src/runtime/jvm/code_cache.h"

#include "conclevel/model/registers.h"
#include "conclevel/runtime/runtime.h"

namespace conclevel::runtime::jvm {
namespace {

constexpr size_t kMostHeaps = 8;
constexpr size_t kMostHops = 512;
constexpr size_t kMostInlined = 48;
constexpr Address kLargestBlob = 16 << 20;
constexpr Address kLargestFrame = 1 << 20;

Blob::Kind kind_named(std::string_view name) {
  if (name == "nmethod") return Blob::Kind::method;
  if (name == "native nmethod") return Blob::Kind::native_method;
  return name == "Interpreter" ? Blob::Kind::interpreter : Blob::Kind::stub;
}

// The outer frames that two stacks share. The innermost of them has no line if theirs differ.
Stack shared_callers(const Stack& one, const Stack& other) {
  auto [mine, theirs] = std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend());
  const bool same_method =
      mine != one.rend() && theirs != other.rend() && mine->function == theirs->function;
  Stack shared((same_method ? std::next(mine) : mine).base(), one.end());
  if (same_method) shared.front().line = 0;
  return shared;
}

}  // namespace

CodeCache::CodeCache(VmStructs& vm, Metadata& metadata)
    : target_(vm.target()),
      metadata_(metadata),
      version_(vm.version()),
      block_size_(vm.size_of("HeapBlock")),
      blob_size_(vm.size_of("CodeBlob")),
      method_size_(vm.size_of("nmethod")),
      point_size_(std::max<size_t>(vm.size_of("PcDesc"), kWord)),
      block_used_(vm.field({"HeapBlock::Header::_used"})),
      name_(vm.field({"CodeBlob::_name"})),
      size_(vm.field({"CodeBlob::_size"})),
      frame_words_(vm.field({"CodeBlob::_frame_size"})),
      frame_ready_(vm.field({"CodeBlob::_frame_complete_offset"})),
      code_start_(vm.field({"CodeBlob::_code_offset", "CodeBlob::_code_begin"})),
      method_(vm.field({"nmethod::_method", "CompiledMethod::_method"})),
      compile_id_(vm.field({"nmethod::_compile_id"})),
      handlers_(vm.field({"nmethod::_stub_offset"})),
      original_pc_(vm.field({"nmethod::_orig_pc_offset"})),
      points_(vm.field({"nmethod::_scopes_pcs_offset"})),
      scopes_(vm.field({"nmethod::_scopes_data_offset", "CompiledMethod::_scopes_data_begin"})),
      point_pc_(vm.field({"PcDesc::_pc_offset"})),
      point_scope_(vm.field({"PcDesc::_scope_decode_offset"})),
      immutable_data_(vm.find({"nmethod::_immutable_data"})),
      mutable_data_(vm.find({"CodeBlob::_mutable_data"})),
      points_end_(immutable_data_ ? scopes_ : vm.field({"nmethod::_dependencies_offset"})),
      methods_(
          vm.field({mutable_data_ ? "CodeBlob::_relocation_size" : "nmethod::_metadata_offset"})),
      data_(vm.field({"CodeBlob::_data_offset"})),
      code_is_offset_(vm.find({"CodeBlob::_code_offset"})),
      scopes_are_offset_(vm.find({"nmethod::_scopes_data_offset"})),
      blobs_(target_) {
  read_heaps(vm);
}

void CodeCache::read_heaps(VmStructs& vm) {
  const Address list = read_field(target_, 0, vm.field({"CodeCache::_heaps"}));
  const size_t count = read_field(
      target_, list, vm.field({"GrowableArrayBase::_len", "GenericGrowableArray::_len"}));
  const Address items = read_field(target_, list, vm.field({"GrowableArray<int>::_data"}));
  const Address memory = vm.field({"CodeHeap::_memory"}).offset;
  const Address segment_map = vm.field({"CodeHeap::_segmap"}).offset;
  const Field shift = vm.field({"CodeHeap::_log2_segment_size"});
  const Field low = vm.field({"VirtualSpace::_low_boundary"});
  const Field high = vm.field({"VirtualSpace::_high_boundary"});
  for (size_t i = 0; i < std::min(count, kMostHeaps); ++i) {
    const Address heap = read_field(target_, items, {i * kWord});
    const Address start = read_field(target_, heap + memory, low);
    heaps_.push_back({{start, read_field(target_, heap + memory, high) - start},
                      read_field(target_, heap + segment_map, low),
                      read_field(target_, heap, shift) & 63});
  }
}

// The map has a byte for each segment: 0 where a block begins, 0xff if it is free, and otherwise
// how many segments to go back.
Address CodeCache::block_of(const CodeHeap& heap, Address pc) {
  Address segment = (pc - heap.memory.start) >> heap.segment_shift;
  for (size_t hops = 0; hops < kMostHops; ++hops) {
    const std::uint8_t back =
        target_.value_at<std::uint8_t>(heap.segment_map + segment).value_or(0xff);
    if (back == 0) return heap.memory.start + (segment << heap.segment_shift);
    if (back == 0xff || back > segment) break;
    segment -= back;
  }
  return 0;
}

std::shared_ptr<Blob> CodeCache::blob_at(Address pc) {
  const auto heap =
      std::ranges::find_if(heaps_, [&](const CodeHeap& one) { return one.memory.contains(pc); });
  if (heap == heaps_.end()) return nullptr;
  if (auto known = blobs_.find(pc)) return known;
  const Address block = block_of(*heap, pc);
  if (block == 0 || read_field(target_, block, block_used_) != 1) return nullptr;
  const Address address = block + block_size_;
  const Block header(target_, address, blob_size_);
  const Address start = header[code_start_] + (code_is_offset_ ? address : 0);
  Blob blob{.code = {start, address + header[size_] - start},
            .frame_bytes = header[frame_words_] * kWord,
            .frame_ready = start + header[frame_ready_]};
  if (blob.code.size > kLargestBlob || !blob.code.contains(pc)) return nullptr;
  if (blob.frame_bytes > kLargestFrame) blob.frame_bytes = 0;  // -1 stands for none

  const std::string name = read_strings(target_, std::array{header[name_]}).front();
  blob.kind = kind_named(name);
  std::vector<Witness> witnesses{
      {block, block_used_, 1}, {address, name_, header[name_]}, {address, size_, header[size_]}};
  if (blob.kind == Blob::Kind::method || blob.kind == Blob::Kind::native_method) {
    const Block whole(target_, address, method_size_);
    if (!read_method(blob, address, whole)) return nullptr;
    witnesses.push_back({address, compile_id_, whole[compile_id_]});
  } else {
    blob.name = keep(
        blob,
        {{.function = name.empty() ? "VM stub" : name, .module = "libjvm.so", .library = true}});
  }
  const Extent code = blob.code;
  return blobs_.add(code, std::move(blob), std::move(witnesses));
}

bool CodeCache::read_method(Blob& blob, Address address, const Block& header) {
  const auto method = metadata_.method_at(header[method_]);
  if (!method) return false;
  blob.name = keep(blob, {method->frame});
  if (blob.kind == Blob::Kind::native_method) return true;

  const Address debug_data = immutable_data_ ? header[*immutable_data_] : address;
  blob.handlers = address + header[handlers_];
  blob.original_pc = header[original_pc_];
  blob.scopes = header[scopes_] + (scopes_are_offset_ ? debug_data : 0);
  blob.methods = header[methods_] + (mutable_data_     ? header[*mutable_data_]
                                     : immutable_data_ ? address + header[data_]
                                                       : address);
  const Block points(target_, debug_data + header[points_], header[points_end_] - header[points_]);
  for (size_t at = 0; at < points.bytes().size(); at += point_size_) {
    const Address pc = blob.code.start + points[{at + point_pc_.offset, point_pc_.size}];
    const auto scope =
        static_cast<std::uint32_t>(points[{at + point_scope_.offset, point_scope_.size}]);
    const bool in_order = blob.points.empty() || blob.points.back().pc < pc;
    if (scope != 0 && blob.code.contains(pc) && in_order) blob.points.push_back({pc, scope});
  }
  blobs_.charge(blob.points.capacity() * sizeof(Blob::Point));
  return true;
}

// A scope begins with its caller's scope, its method's number from 1, and its bytecode index plus
// 1. Empty unless the chain ends in the compiled method itself.
Stack CodeCache::read_scopes(const Blob& blob, std::uint32_t scope) {
  Stack frames;
  while (scope != 0 && frames.size() < kMostInlined) {
    std::array<std::uint8_t, 15> bytes{};
    const size_t size = target_.read(blob.scopes + scope, bytes);
    PackedNumbers numbers({bytes.data(), size}, version_);
    const std::uint32_t caller = numbers.next();
    const Address number = numbers.next();
    // 0 is the entry of a synchronized method, before its first bytecode.
    const Address index = std::max<Address>(numbers.next(), 1) - 1;
    if (numbers.failed() || number == 0 || caller >= scope) return {};
    const auto method =
        metadata_.method_at(read_field(target_, blob.methods, {(number - 1) * kWord}));
    if (!method || index > method->bytecodes.size) return {};
    frames.push_back(frame_at(*method, index));
    scope = caller;
  }
  if (frames.empty() || frames.back().function != blob.name->front().function) return {};
  return frames;
}

// The VM's routine that the instruction before `pc` calls, as the rare paths of a method do.
std::string CodeCache::stub_called_before(Address pc) {
  const auto last = static_cast<std::int32_t>(read_field(target_, pc - 4, {0, 4}));
  const bool arm = kHostArch == Arch::arm64;
  const bool call = arm ? static_cast<std::uint32_t>(last) >> 26 == 0x25
                        : read_field(target_, pc - 5, {0, 1}) == 0xe8;
  const Address distance = arm ? (last << 6 >> 4) - 4 : last;
  const auto callee = call ? blob_at(pc + distance) : nullptr;
  if (!callee || callee->kind != Blob::Kind::stub) return "";
  // A call of another method goes through a stub too, until it is first made or while that method
  // is interpreted. Those stubs have no frame, or "resolve" in their names.
  const std::string& name = callee->name->front().function;
  return callee->frame_bytes != 0 && name.find("resolve") == std::string::npos ? name : "";
}

// The compare-and-swap that takes a monitor has no point of its own. But the first long jump after
// it leads to the call that waits for the monitor, which has. Gives that point, or else `pc`.
Address CodeCache::monitor_entry_at(const Blob& blob, Address pc) {
  constexpr Address kFastPath = 256;
  constexpr Address kSlowPath = 128;
  if (kHostArch != Arch::x86_64) return pc;
  const Block code(target_, pc, std::min(kFastPath, blob.code.start + blob.code.size - pc));
  if ((code[{0, 4}] & 0xfffff8ff) != 0xb10f48f0) return pc;  // lock cmpxchg, of 64 bits
  for (Address at = 0; at < code.bytes().size(); ++at) {
    if (code[{at, 2}] != 0x850f) continue;  // jne
    const Address goal = pc + at + 6 + static_cast<std::int32_t>(code[{at + 2, 4}]);
    const auto point = std::ranges::lower_bound(blob.points, goal, {}, &Blob::Point::pc);
    if (goal - pc < kFastPath || !blob.code.contains(goal)) continue;
    const bool waits =
        point != blob.points.end() && point->pc - goal < kSlowPath &&
        matches({"*monitor_locking*", "*monitorenter*"}, stub_called_before(point->pc));
    return waits ? point->pc : pc;
  }
  return pc;
}

// Between two points, the code most often runs on into the second, whose frames are then the best
// that is known. But the rare paths are gathered after the method's end, in no useful order. Before
// one of those, only what both points agree on is given.
SharedStack CodeCache::frames_at(Blob& blob, Address pc) {
  if (blob.kind == Blob::Kind::method && !blob.has_point(pc)) pc = monitor_entry_at(blob, pc);
  const auto next = std::ranges::lower_bound(blob.points, pc, {}, &Blob::Point::pc);
  if (next == blob.points.end() || pc < blob.frame_ready) return blob.name;
  SharedStack& known = (next->pc == pc ? blob.at_point : blob.before_point)[next->pc];
  if (known) return known;
  Stack frames = read_scopes(blob, next->scope);
  if (next->pc != pc && !stub_called_before(next->pc).empty()) {
    frames = next == blob.points.begin()
                 ? Stack()
                 : shared_callers(frames, read_scopes(blob, std::prev(next)->scope));
  }
  return known = keep(blob, std::move(frames));
}

SharedStack CodeCache::keep(const Blob& blob, Stack frames) {
  for (const Frame& frame : frames) {
    blobs_.charge(sizeof frame + frame.function.size() + frame.file.size());
  }
  return frames.empty() ? blob.name : std::make_shared<const Stack>(std::move(frames));
}

}  // namespace conclevel::runtime::jvm
