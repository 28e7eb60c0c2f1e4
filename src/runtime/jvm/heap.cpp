#include "src/runtime/jvm/heap.h"

namespace conclevel::runtime::jvm {
namespace {

void append_utf8(std::string& text, std::uint32_t point) {
  const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr std::array<std::uint32_t, 4> kLead{0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLead.at(more) | point >> (6 * more));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
}

}  // namespace

Heap::Heap(VmStructs& vm, Metadata& metadata)
    : target_(vm.target()),
      metadata_(metadata),
      readable_(!vm.flag("UseZGC")),
      heap_(read_field(target_, 0, vm.field({"Universe::_collectedHeap"}))),
      collections_(vm.field({"CollectedHeap::_total_collections"})),
      active_(vm.field({"CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active"})),
      mirrored_offset_(vm.field({"java_lang_Class::_klass_offset"})) {
  if (vm.flag("UseCompressedOops")) {
    references_ =
        compression(vm.field({"CompressedOops::_base", "CompressedOops::_narrow_oop._base",
                              "Universe::_narrow_oop._base"}),
                    vm.field({"CompressedOops::_shift", "CompressedOops::_narrow_oop._shift",
                              "Universe::_narrow_oop._shift"}));
  }
  if (vm.flag("UseCompressedClassPointers")) {
    classes_ = compression(
        vm.field({"CompressedKlassPointers::_base", "CompressedKlassPointers::_narrow_klass._base",
                  "Universe::_narrow_klass._base"}),
        vm.field({"CompressedKlassPointers::_shift",
                  "CompressedKlassPointers::_narrow_klass._shift",
                  "Universe::_narrow_klass._shift"}));
  }
  if (vm.flag("UseCompactObjectHeaders")) {
    class_shift_in_mark_ = vm.constant({"markWord::klass_shift"}) & 63;
  }
}

Heap::Compression Heap::compression(Field base, Field shift) {
  return {read_field(target_, 0, base), read_field(target_, 0, shift)};
}

Heap::Collector Heap::collector() {
  const Block heap(target_, heap_, std::max(collections_.offset, active_.offset) + kWord);
  return {heap[collections_], heap[active_] != 0};
}

Object Heap::object_at(Address address) {
  if (!readable_ || address % kWord != 0) return {};
  const Block header(target_, address, 2 * kWord);
  const std::uint64_t mark = header[{0}];
  constexpr std::uint64_t kForwarded = 3;  // this is the old copy of an object that has moved
  if (!header || (mark & kForwarded) == kForwarded) return {};
  Address type = header[{kWord}];
  if (classes_) {
    type =
        classes_->expand(class_shift_in_mark_ ? mark >> *class_shift_in_mark_ : header[{kWord, 4}]);
  }
  return {address, metadata_.class_at(type)};
}

Object Heap::object_behind(Address handle) {
  return readable_ && handle != 0 ? object_at(read_field(target_, handle, {})) : Object{};
}

std::uint64_t Heap::number(const Object& object, std::string_view field, size_t size) {
  const auto offset = object ? metadata_.offset_of(*object.type, field) : std::nullopt;
  return offset ? read_field(target_, object.address, {*offset, size}) : 0;
}

Object Heap::reference(const Object& object, std::string_view field) {
  return object_at(references_ ? references_->expand(number(object, field, 4))
                               : number(object, field, kWord));
}

std::string Heap::text(const Object& string) {
  constexpr size_t kMostBytes = 128;
  if (!string || string.type->name != "java.lang.String") return "";
  const Object array = reference(string, "value");
  if (!array || array.type->name != "[B") return "";
  const Address length_at = class_shift_in_mark_ ? 8 : classes_ ? 12 : 16;
  const size_t length = std::min(read_field(target_, array.address, {length_at, 4}), kMostBytes);
  const Block bytes(target_, array.address + array.type->array_start, length);
  const size_t unit = number(string, "coder", 1) == 0 ? 1 : 2;  // Latin-1 or UTF-16
  std::string text;
  for (size_t at = 0; at + unit <= bytes.bytes().size(); at += unit) {
    std::uint32_t point = bytes[{at, unit}];
    if (point >> 10 == 0x36 && bytes[{at + 2, 2}] >> 10 == 0x37) {
      at += 2;
      point = 0x10000 + ((point & 0x3ff) << 10 | (bytes[{at, 2}] & 0x3ff));
    }
    append_utf8(text, point >> 11 == 0x1b ? 0xfffd : point);  // half of a pair is no character
  }
  return text;
}

std::shared_ptr<JavaClass> Heap::mirrored_class(const Object& object) {
  if (!object || object.type->name != "java.lang.Class") return nullptr;
  const Field field{read_field(target_, 0, mirrored_offset_)};
  return metadata_.class_at(read_field(target_, object.address, field));
}

}  // namespace conclevel::runtime::jvm
