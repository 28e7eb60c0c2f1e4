// The runtimes that are known by their names alone.
#include "conclevel/runtime/runtime.h"
#include "tests/support/catch.h"

namespace conclevel::test {
namespace {

// Each frame is a module and a function, innermost first.
const runtime::KnownWait* wait_known_to(
    const std::string& name, const std::vector<std::pair<std::string, std::string>>& calls) {
  Stack stack;
  for (const auto& [module, function] : calls)
    stack.push_back({.function = function, .module = module, .offset = 1});
  const runtime::Runtimes runtimes = runtime::runtimes_named({name, "glibc"});
  runtime::mark_library_frames(runtimes, stack);
  return runtime::known_wait(runtimes, stack, "");
}

}  // namespace

TEST_CASE("InnoDB's row lock is a timed wait beneath a table access, also in a stripped server") {
  const auto under_table_access = [](const std::string& wait) {
    return wait_known_to(
        "mariadb",
        {{"libc.so.6", wait}, {"mariadbd", ""}, {"mariadbd", "handler::ha_index_read_map"}});
  };
  CHECK(under_table_access("pthread_cond_timedwait")->title == "an InnoDB row lock");
  CHECK(under_table_access("pread") == nullptr);
}

TEST_CASE("oneTBB's own waits are idle, and a task's wait beneath it is not its own") {
  CHECK(wait_known_to("tbb", {{"libc.so.6", "syscall"}, {"libtbb.so.12", ""}})->role == Role::work);
  CHECK(wait_known_to("tbb", {{"libc.so.6", "syscall"}, {"shop", "take"}, {"libtbb.so.12", ""}}) ==
        nullptr);
}

TEST_CASE("SQLite's allocator is known only above its own frames") {
  const auto* known = wait_known_to(
      "sqlite", {{"libc.so.6", "pthread_mutex_lock"}, {"libsqlite3.so.0", "sqlite3Malloc"}});
  CHECK(known->advice.find("SQLITE_CONFIG_MEMSTATUS") != std::string_view::npos);
  CHECK(wait_known_to("sqlite", {{"libc.so.6", "pthread_mutex_lock"},
                                 {"shop", "on_row"},
                                 {"libsqlite3.so.0", "sqlite3Malloc"}})
            ->title.empty());
}

}  // namespace conclevel::test
