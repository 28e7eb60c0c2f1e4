#include <algorithm>

#include "src/runtime/runtimes.h"

namespace conclevel::runtime {
namespace {

bool is_rust_program(Target& target) {
  constexpr size_t kLongestComment = 4096;
  return std::ranges::any_of(target.files(), [&](const LoadedFile& file) {
    return file.program &&
           target.section_bytes(file, ".comment", kLongestComment).find("rustc version") !=
               std::string::npos;
  });
}

bool is_crate_code(const Frame& frame) {
  return matches({"*/registry/src/*", "*/git/checkouts/*", "/usr/share/cargo/*"}, frame.file);
}

}  // namespace

// The standard library calls futex itself. Its mutex expects 2, as glibc's does, but through the
// same operation as its condition variable, whose counter can also be 2.
Runtime rust_runtime() {
  return {.name = "rust",
          .files = {"libstd-*"},
          .detect = is_rust_program,
          .is_library = is_crate_code,
          .waits = {{.functions = {"*std::*::Mutex*::lock*", "*std::*::Mutex*::spin",
                                   "*std::*::RwLock*::read_contended",
                                   "*std::*::RwLock*::write_contended"}}}};
}

}  // namespace conclevel::runtime
