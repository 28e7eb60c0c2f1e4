#include "conclevel/runtime/runtime.h"
#include "tests/support/catch.h"

namespace conclevel::test {

TEST_CASE("Rust's standard library and crates are library code, with or without files") {
  const auto is_library = [](const char* function, const char* file = "") {
    Stack stack{{function, file}};
    runtime::mark_library_frames(runtime::runtimes_named({"rust"}), stack);
    return stack[0].library;
  };
  for (const char* name :
       {"core::ptr::drop_in_place<shop::Cart>", "tokio::runtime::park::Inner::park",
        "parking_lot_core::parking_lot::park", "<core::Range as core::Iterator>::next",
        "<&mut F as core::future::Future>::poll", "<[u8]>::sort",
        "<tokio::sync::Mutex<T> as core::ops::Drop>::drop"}) {
    CAPTURE(name);
    CHECK(is_library(name));
  }
  for (const char* name :
       {"shop::main", "main", "core", "", "stdin::read", "<shop::Cart as core::ops::Drop>::drop",
        "<alloc::vec::Vec<T> as shop::Sum>::sum"}) {
    CAPTURE(name);
    CHECK_FALSE(is_library(name));
  }
  CHECK(is_library("left::pad", "/home/a/.cargo/registry/src/index/left-1.0.0/src/lib.rs"));
  CHECK(is_library("core::hint::spin_loop", "/usr/src/rustc-1.63.0/library/core/src/hint.rs"));
  CHECK_FALSE(is_library("tower::build", "/app/src/main.rs"));
}

}  // namespace conclevel::test
