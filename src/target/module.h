#pragma once

#include "conclevel/model/memory.h"
#include "src/target/debug_files.h"

namespace conclevel::target {

// An executable or library as one process has loaded it. Addresses are that process's.
class Module {
 public:
  // `code` is the mapping of its instructions.
  Module(Mapping code, Process& process, Notes& notes, bool debuginfod);

  const Mapping& code() const { return code_; }
  const std::string& name() const { return name_; }
  bool is_library() const { return library_; }
  // Null if it cannot be opened.
  Binary* binary();
  // False also for a file of generated code.
  bool is_elf();
  // Includes the part of .bss that is mapped anonymously.
  bool contains(Address address);

  // These two are for a module that is_elf(). `linked` has link-time addresses.
  std::vector<Segment> segments();
  std::optional<Extent> loaded(std::optional<Extent> linked) const;

  // Whether another file, or none, is now mapped in its place. It looks a few times a second.
  bool check_replaced();
  bool replaced() const { return replaced_; }

  size_t read_code(Address address, std::span<std::uint8_t> into);
  std::optional<Address> function_start(Address address);
  std::string function_name(Address address);
  bool is_go(Address address);
  // Null if the file does not say. Good until the next call.
  const FrameRules* frame_rules(Address address);
  Stack frames_at(Address address);
  // Empty without a symbol.
  std::string data_name(Address address);

 private:
  Fd open_file();
  std::optional<Address> find_bias();
  const DebugFile& debug_file();
  DebugInfo* debug_info();
  std::optional<Symbol> symbol_at(Address linked);
  std::optional<FrameRules> find_frame_rules(Address linked);
  bool is_linked_in_musl(Address linked);

  Mapping code_;
  Process& process_;
  Notes& notes_;
  bool debuginfod_;
  std::string name_;
  bool library_;
  std::optional<FileStamp> stamp_;
  double next_check_ = 0;
  bool replaced_ = false;

  // Each of these is looked for once.
  bool opened_ = false;
  std::shared_ptr<Binary> binary_;
  bool placed_ = false;
  std::optional<Address> bias_;  // run-time address less link-time address
  std::optional<DebugFile> debug_file_;
  std::optional<DebugInfo*> debug_info_;
};

}  // namespace conclevel::target
