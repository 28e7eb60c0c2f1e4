#pragma once

#include "src/runtime/jvm/checked_cache.h"
#include "src/runtime/jvm/vm_structs.h"

namespace conclevel::runtime::jvm {

using SharedStack = std::shared_ptr<const Stack>;

struct JavaClass {
  Address address = 0;
  std::string name;  // "java.util.HashMap$Node"
  Address super = 0;
  Address array_start = 0;  // where the elements of an array begin
  std::map<std::string, std::optional<Address>, std::less<>> offsets;  // of fields asked for so far
};

struct JavaMethod {
  Frame frame;                                                 // without a line
  Extent bytecodes;                                            // none for a native method
  std::vector<std::pair<std::uint32_t, std::uint32_t>> lines;  // bytecode index, line; sorted
  std::map<std::pair<Address, bool>, SharedStack> interpreted;
};

// The VM's classes and methods.
class Metadata {
 public:
  explicit Metadata(VmStructs& vm);

  // To be called after a collection, which may have unloaded classes.
  void doubt();

  // Null if there is none at the address.
  std::shared_ptr<JavaClass> class_at(Address address);
  std::shared_ptr<JavaMethod> method_at(Address address);

  // Of an instance field of the class or of a superclass. The outermost superclass's holds, since
  // a program may give a field of its own the name of a private one of the JDK.
  std::optional<Address> offset_of(JavaClass& type, std::string_view field);

  // `in_vm` says that the frame has called the VM, and not another method.
  SharedStack interpreted_frame(JavaMethod& method, Address index, bool in_vm);

 private:
  std::string symbol_at(Address address);
  std::string pool_symbol(Address pool, std::uint64_t index);
  std::optional<Address> declared_offset(Address type, std::string_view field);
  std::optional<Address> offset_in_array(const Block& type, std::string_view field);
  std::optional<Address> offset_in_stream(const Block& type, std::string_view field);
  void read_lines(JavaMethod& method, Address end);

  Target& target_;
  int version_;
  Field symbol_length_, symbol_body_;
  size_t class_size_;
  Field class_name_, class_super_, class_layout_, class_pool_;
  std::optional<Field> field_stream_;
  Field field_array_, field_count_;
  size_t pool_size_;
  Field pool_holder_, pool_length_;
  bool source_in_pool_;
  Field source_index_;
  Field method_body_;
  size_t body_size_;
  Field body_pool_, body_words_, body_flags_, body_code_size_, body_name_;
  std::uint64_t has_lines_;
  CheckedCache<JavaClass> classes_;
  CheckedCache<JavaMethod> methods_;
};

// The method's frame at a bytecode index.
Frame frame_at(const JavaMethod& method, Address index);

}  // namespace conclevel::runtime::jvm
