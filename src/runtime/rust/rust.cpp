#include <algorithm>

#include "src/runtime/runtimes.h"

namespace conclevel::runtime {
namespace {

bool is_rust_program(Target& target) {
  return std::ranges::any_of(target.files(), [&](const LoadedFile& file) {
    return file.program && is_rust_file(target, file);
  });
}

// The standard library with what it is built from, and the crates that programs most often wait in.
bool is_library_crate(std::string_view path) {
  static const Names kCrates{
      "std",          "core",      "alloc",   "hashbrown",  "tokio",     "tokio_*",  "mio",
      "hyper",        "hyper_*",   "h2",      "axum",       "axum_*",    "tower",    "tower_*",
      "tonic",        "reqwest",   "actix_*", "futures",    "futures_*", "async_io", "async_std",
      "async_task",   "rayon",     "rayon_*", "crossbeam*", "lock_api",  "flume",    "dashmap",
      "parking_lot*", "once_cell", "r2d2",    "deadpool",   "sqlx*",     "rustls",   "serde*",
      "tracing",      "tracing_*"};
  return matches(kCrates, path.substr(0, path.find("::")));
}

// "&mut std::vec::Vec<T>" has the path "std::vec::Vec". "T" and "[u8]" have none.
std::string_view path_of_type(std::string_view type) {
  type = type.substr(0, type.find_first_of("<>"));
  type.remove_prefix(type.find_last_of("&*[( ") + 1);
  return type.find("::") != std::string_view::npos ? type : "";
}

// Only a crate that defines the type or the trait can write "<Type as Trait>::method".
bool is_library_path(std::string_view name) {
  if (!name.starts_with('<')) return is_library_crate(path_of_type(name));
  name.remove_prefix(1);
  const size_t as = name.rfind(" as ");
  const std::string_view type = path_of_type(name.substr(0, as));
  if (!type.empty() && !is_library_crate(type)) return false;
  return as == std::string_view::npos || is_library_crate(path_of_type(name.substr(as + 4)));
}

// A file settles it, since a user may call a crate of their own anything.
bool is_crate_code(const Frame& frame) {
  static const Names kFolders{"*/registry/src/*", "*/git/checkouts/*", "/usr/share/cargo/*",
                              "/rustc/*",         "/rust/deps/*",      "/usr/src/rustc-*",
                              "*/lib/rustlib/*",  "library/*/src/*"};
  return frame.file.empty() ? is_library_path(frame.function) : matches(kFolders, frame.file);
}

}  // namespace

bool is_rust_file(Target& target, const LoadedFile& file) {
  constexpr size_t kLongestComment = 4096;
  return target.section_bytes(file, ".comment", kLongestComment).find("rustc version") !=
         std::string::npos;
}

// The standard library calls futex itself. Its mutex expects 2, as glibc's does, but through the
// same operation as its condition variable, whose counter can also be 2.
Runtime rust_runtime() {
  return {
      .name = "rust",
      .files = {"libstd-*"},
      .detect = is_rust_program,
      .is_library = is_crate_code,
      .waits = {
          {.functions = {"*std::*::Mutex*::lock*", "*std::*::Mutex*::spin",
                         "*std::*::RwLock*::read_contended", "*std::*::RwLock*::write_contended",
                         "*parking_lot::raw_mutex::*lock_slow",
                         "*parking_lot::raw_rwlock::*lock_*_slow"}},
          {.role = Role::barrier, .functions = {"*std::sync::barrier::Barrier::wait"}},
          {.role = Role::work, .functions = {"*rayon_core::sleep::*"}, .between_workers = true}}};
}

}  // namespace conclevel::runtime
