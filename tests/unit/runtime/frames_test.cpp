// Which runtimes a process uses, and what they make of its stacks.
#include "conclevel/runtime/runtime.h"
#include "tests/support/catch.h"
#include "tests/unit/runtime/fake_target.h"

namespace conclevel::test {
namespace {

Frame library_frame(const std::string& function) {
  return {.function = function, .library = true};
}

std::set<std::string> detected_in(FakeTarget& target) {
  std::set<std::string> names;
  for (const auto* found : runtime::detect_runtimes(target)) names.emplace(found->name);
  return names;
}

}  // namespace

TEST_CASE("names match whole, and only a star is a wildcard") {
  CHECK(runtime::matches({"lock"}, "lock"));
  CHECK_FALSE(runtime::matches({"lock"}, "unlock"));
  CHECK_FALSE(runtime::matches({"lock"}, "locked"));
  CHECK(runtime::matches({"other", "*lock*"}, "a/unlocked"));
  CHECK(runtime::matches({"sync.(*Mutex).Lock"}, "sync.(*Mutex).Lock"));
  CHECK_FALSE(runtime::matches({"*"}, ""));
}

TEST_CASE("a runtime is detected by its files or by its mark on the program") {
  FakeTarget target;
  FakeTarget::File& program = target.add_file("server", true);
  CHECK(detected_in(target).empty());

  target.add_file("libc.so.6");
  CHECK(detected_in(target) == std::set<std::string>{"glibc"});

  // Another file's sections say nothing about the program.
  target.add_file("plugin.so").section_bytes[".comment"] = "rustc version 1.80.0";
  CHECK(detected_in(target) == std::set<std::string>{"glibc"});

  program.sections[".go.buildinfo"] = {0x1000, 32};
  CHECK(detected_in(target) == std::set<std::string>{"glibc", "go"});
}

TEST_CASE("runtimes come before the C library, and unknown names are passed over") {
  const runtime::Runtimes found = runtime::runtimes_named({"glibc", "jvm", "from-the-future"});
  REQUIRE(found.size() == 2);
  CHECK(found[0]->name == "jvm");
  CHECK(found[1]->name == "glibc");
}

TEST_CASE("a runtime's function names apply to that runtime alone") {
  const Stack stack{library_frame("ProcSleep")};
  CHECK(runtime::known_wait(runtime::runtimes_named({"postgres"}), stack, "") != nullptr);
  CHECK(runtime::known_wait(runtime::runtimes_named({"glibc", "go", "jvm"}), stack, "") == nullptr);
  CHECK(runtime::known_wait({}, stack, "") == nullptr);
}

TEST_CASE("a function names a wait only inside the user's innermost frame") {
  const runtime::Runtime made{.waits = {{.role = Role::pool, .functions = {"borrow"}},
                                        {.functions = {"park"}, .symbols = {"big_lock*"}}}};
  const auto wait_of = [&](const Stack& stack, std::string_view symbol = "") {
    return runtime::known_wait({&made}, stack, symbol);
  };
  const Frame user{.function = "handle"};

  // The order of the table decides, not that of the frames.
  CHECK(wait_of({library_frame("park"), library_frame("borrow"), user}) == &made.waits[0]);
  CHECK(wait_of({library_frame("park"), user, library_frame("borrow")}) == &made.waits[1]);
  CHECK(wait_of({{.function = "borrow"}}) == nullptr);
  CHECK(wait_of({user}, "big_lock+8") == &made.waits[1]);
}

TEST_CASE("an application's own frames name its waits, but not from far out") {
  const runtime::Runtime server{.application = true, .waits = {{.functions = {"wait_for_row"}}}};
  Stack stack{{.function = "wait_for_row"}};
  CHECK(runtime::known_wait({&server}, stack, "") != nullptr);
  stack.insert(stack.begin(), 20, Frame{.function = "inner"});
  CHECK(runtime::known_wait({&server}, stack, "") == nullptr);
}

TEST_CASE("frames of a runtime, its packages and vendored code are library frames") {
  const runtime::Runtime language{.files = {"liblang.so*"}, .is_library = [](const Frame& frame) {
                                    return frame.file.starts_with("/packages/");
                                  }};
  const runtime::Runtime server{.files = {"server"}, .application = true};
  Stack stack{{.module = "liblang.so.1"},
              {.file = "/packages/json.x"},
              {.file = "/src/app/vendor/pool.x"},
              {.file = "/src/app/main.x"},
              {.module = "server"}};
  runtime::mark_library_frames({&language, &server}, stack);
  std::vector<bool> marks;
  for (const Frame& frame : stack) marks.push_back(frame.library);
  CHECK(marks == std::vector{true, true, true, false, false});
}

TEST_CASE("a stack is in a scheduler's task unless its thread is meant to block") {
  const runtime::Runtime made{
      .scheduler = runtime::Scheduler{.task_functions = {"poll"}, .except_functions = {"offload"}}};
  const auto in_task = [&](const Stack& stack) {
    return runtime::scheduler_running({&made}, stack) != nullptr;
  };
  CHECK(in_task({{.function = "handle"}, library_frame("poll")}));
  CHECK_FALSE(in_task({library_frame("poll"), library_frame("offload")}));
  CHECK_FALSE(in_task({library_frame("park")}));
}

}  // namespace conclevel::test
