#pragma once

#include "src/runtime/jvm/metadata.h"

namespace conclevel::runtime::jvm {

// A piece of generated code.
struct Blob {
  enum class Kind : std::uint8_t { stub, interpreter, method, native_method };
  // A call or a safepoint poll, for which the compiler has recorded the inlined methods.
  struct Point {
    Address pc = 0;  // for a call, where it returns
    std::uint32_t scope = 0;
  };

  Kind kind = Kind::stub;
  SharedStack name;  // one frame, with no line
  Extent code;
  Address frame_bytes = 0;
  Address frame_ready = 0;  // where its prologue ends

  // Of a compiled method.
  Address handlers = 0;     // where its own code ends, and that for deoptimisation begins
  Address original_pc = 0;  // where a deoptimised frame keeps its pc, above its stack pointer
  Address scopes = 0;
  Address methods = 0;
  std::vector<Point> points;  // sorted
  std::map<Address, SharedStack> at_point, before_point;

  bool has_point(Address pc) const {
    return std::ranges::binary_search(points, pc, {}, &Point::pc);
  }
};

// Finds the code at an address, and the Java frames that compiled code stands for.
class CodeCache {
 public:
  CodeCache(VmStructs& vm, Metadata& metadata);

  // To be called now and then: code is freed, and its place is used again.
  void doubt() { blobs_.doubt(); }
  // Null if there is none.
  std::shared_ptr<Blob> blob_at(Address pc);
  // Innermost first, and never empty. Exact at a Point; between two, see the definition.
  SharedStack frames_at(Blob& blob, Address pc);

 private:
  struct CodeHeap {
    Extent memory;
    Address segment_map = 0;
    std::uint64_t segment_shift = 0;
  };

  void read_heaps(VmStructs& vm);
  Address block_of(const CodeHeap& heap, Address pc);
  bool read_method(Blob& blob, Address address, const Block& header);
  Stack read_scopes(const Blob& blob, std::uint32_t scope);
  std::string stub_called_before(Address pc);
  Address monitor_entry_at(const Blob& blob, Address pc);
  SharedStack keep(const Blob& blob, Stack frames);

  Target& target_;
  Metadata& metadata_;
  int version_;
  std::vector<CodeHeap> heaps_;
  size_t block_size_, blob_size_, method_size_, point_size_;
  Field block_used_, name_, size_, frame_words_, frame_ready_, code_start_;
  Field method_, compile_id_, handlers_, original_pc_, points_, scopes_, point_pc_, point_scope_;
  // JDK 23 moved the debug data out of the code cache, and JDK 25 the table of methods too.
  std::optional<Field> immutable_data_, mutable_data_;
  Field points_end_, methods_, data_;
  bool code_is_offset_, scopes_are_offset_;
  CheckedCache<Blob> blobs_;
};

}  // namespace conclevel::runtime::jvm
