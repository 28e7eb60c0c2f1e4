#include "src/target/names/library.h"

#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

bool in_library_namespace(std::string_view name) {
  return starts_with_any(name, {"std::", "__gnu_cxx::", "__cxxabiv1::", "tbb::"});
}

bool in_go_runtime(std::string_view name) {
  return starts_with_any(
      name, {"runtime.", "runtime/", "sync.", "sync/atomic.", "internal/", "syscall.", "time."});
}

}  // namespace

bool is_library_module(std::string_view path) {
  const std::string_view name = file_name_of(path);
  return starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "[vdso]"}) ||
         starts_with_any(
             name,
             {"libc.so",    "libc-2.",      "libpthread",  "libstdc++.",  "libc++.", "libgcc_s.",
              "ld-linux",   "ld-musl",      "libgomp",     "libomp.",     "libiomp", "libtbb",
              "libjvm.",    "libstd-",      "libc.musl-",  "libsqlite3.", "libuv.",  "libssl.",
              "libcrypto.", "libjemalloc.", "libtcmalloc", "libopenblas"}) ||
         starts_with_any(name, {"libjava.", "libjli.", "libnio.", "libnet.", "libjimage."}) ||
         has_part(path, "/site-packages/") || has_part(path, "/dist-packages/");
}

bool is_system_source(std::string_view path) {
  return starts_with_any(path, {"/usr/include/", "/usr/lib/gcc", "/usr/lib/llvm", "/usr/lib/clang/",
                                "/rustc/", "/rust/deps/", "library/std/src/", "library/core/src/",
                                "library/alloc/src/"}) ||
         has_part(path, "/include/c++/") || has_part(path, "/lib/rustlib/");
}

bool is_library_code(std::string_view function, std::string_view file) {
  if (is_system_source(file)) return true;
  const bool go = file.empty() || file.ends_with(".go") || file.ends_with(".s");
  if (go && in_go_runtime(function)) return true;
  if (file.ends_with(".go") && function.empty()) {  // inlined, in a stripped program
    return starts_with_any(file, {"sync/", "runtime/", "internal/"}) ||
           has_part(file, "/src/sync/") || has_part(file, "/src/runtime/") ||
           has_part(file, "/src/internal/");
  }
  // With a file of the user's, "tbb::" is their namespace, and "std::hash" their specialisation.
  if (!file.empty()) return function.starts_with("std::") && !function.starts_with("std::hash");
  return in_library_namespace(function) ||
         starts_with_any(function,
                         {"__", "_IO_", "_int_", "_dl_", "pthread_", "sem_", "GOMP_", "gomp_"}) ||
         function == "_start" || function == "start_thread" || function == "clone" ||
         function == "clone3" || function == "syscall" || function == "sched_yield" ||
         function == "malloc" || function == "free";
}

bool is_library_type(std::string_view name) {
  return in_library_namespace(name) || in_go_runtime(name) ||
         starts_with_any(name, {"core::", "alloc::"}) ||
         (name.starts_with("pthread_") && name.ends_with("_t")) || name == "sem_t";
}

}  // namespace conclevel::target
