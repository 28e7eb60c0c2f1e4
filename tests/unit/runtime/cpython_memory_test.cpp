// The CPython reader on memory that is torn, forged or of an unknown version.
#include "src/runtime/cpython/code.h"
#include "src/runtime/cpython/tables.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"
#include "tests/unit/runtime/cpython_fake.h"

namespace conclevel::test {
namespace {

std::string python_functions(const runtime::Task& task) {
  std::string names;
  for (const Frame& frame : task.stack ? *task.stack : Stack()) names += frame.function + " ";
  return names;
}

// The note of a reader that never gets to work.
std::string python_refusal(FakePython& python) {
  std::string notes;
  for (int look = 0; look < 6; ++look) {
    const runtime::Look seen = python.look();
    CHECK(seen.failed);
    CHECK(seen.tasks.empty());
    if (look == 0) CHECK(seen.notes.empty());  // it may be starting
    for (const std::string& note : seen.notes) notes += note;
  }
  return notes;
}

}  // namespace

TEST_CASE("the fake CPython reads whole in every version", "[cpython]") {
  const int minor = GENERATE(9, 10, 11, 12, 13, 14);
  FakePython python(minor, minor >= 13 && GENERATE(false, true));
  const runtime::Look look = python.look();
  REQUIRE(look.tasks.size() == 2);
  CHECK(python_functions(look.tasks[0]) == "inner outer ");
  CHECK(look.tasks[0].stack->front().line == FakePython::kFirstLine);
  CHECK(look.tasks[1].sample.object == python.lock);
  CHECK(look.tasks[1].sample.owner == 1);
  CHECK(look.tasks[1].place.name == "guard");
}

TEST_CASE("CPython is detected in a program of any name", "[cpython]") {
  FakePython python(11);
  CHECK(runtime::detect_runtimes(python.target).front()->name == "cpython");
}

TEST_CASE("an unknown CPython costs its names, with a note", "[cpython]") {
  FakePython python(14);
  SECTION("a newer version") {
    python.target.put(python.version, 0x030f00f0);
    CHECK(contains(python_refusal(python), "this is 3.15"));
  }
  SECTION("offsets that contradict the version") {
    python.target.put(python.runtime + Address{8} * 48, Address{8});
    CHECK(contains(python_refusal(python), "unknown way"));
  }
}

TEST_CASE("a CPython that starts after the first look is found", "[cpython]") {
  FakePython python(12);
  const Address head = python.runtime + python.layout.interpreters;
  const Address interpreter = python.target.value_at<Address>(head).value_or(0);
  python.target.put(head, Address{0});
  CHECK(python.look().failed);
  python.target.put(head, interpreter);
  CHECK(python.look().tasks.size() == 2);
}

TEST_CASE("a Python stack that fails a check is dropped", "[cpython]") {
  FakePython python(11);
  const auto& frame = python.layout.frame;
  SECTION("its code is another kind of object") {
    python.target.put(python.outer + frame.code, python.lock);
  }
  SECTION("its position is outside its code") {
    python.target.put(python.outer + frame.position, python.lock);
  }
  SECTION("its caller cannot be read") {
    python.target.put(python.outer + frame.previous, Address{64});
  }
  SECTION("it ends in a generator") {
    const Address code = python.code("yielded");
    python.target.put(code + python.layout.header + python.layout.code.flags, 0x20);
    python.run(python.outer, code);
  }
  const runtime::Look look = python.look();
  CHECK(look.tasks.at(0).sample.activity == Activity::running);
  CHECK(python_functions(look.tasks.at(0)).empty());
}

TEST_CASE("a Python frame that has been freed is no part of a stack", "[cpython]") {
  FakePython python(9);
  python.target.put(python.inner, Address{0});
  CHECK(python_functions(python.look().tasks.at(0)) == "outer ");
  python.target.put(python.outer, Address{0});
  CHECK(python_functions(python.look().tasks.at(0)).empty());
}

TEST_CASE("of a running Python thread, only the frames that stay are given", "[cpython]") {
  FakePython python(12);
  const std::array codes{python.code("one"), python.code("other")};
  size_t readings = 0;
  python.target.before_read = [&](Address address) {
    if (address == (python.inner & ~Address{4095})) python.run(python.inner, codes[++readings % 2]);
  };
  CHECK(python_functions(python.look().tasks.at(0)) == "outer ");
}

TEST_CASE("a code object's address may be used again for another function", "[cpython]") {
  FakePython python(12);
  const Address code = python.code("first");
  python.run(python.inner, code);
  CHECK(python_functions(python.look().tasks.at(0)) == "first outer ");
  const Address header = python.layout.header;
  const auto name = python.target.value_at<Address>(code + header + python.layout.code.name);
  python.target.write(name.value_or(0) + header + python.layout.ascii_text, "later");
  CHECK(python_functions(python.look().tasks.at(0)) == "later outer ");
}

TEST_CASE("circular Python lists end", "[cpython]") {
  FakePython python(13);
  python.target.put(python.outer + python.layout.frame.previous, python.inner);
  python.target.put(python.states.front() + python.layout.thread.next, python.states.back());
  CHECK(python.look().tasks.size() == 2);
  CHECK(python.target.reads_made < 1000);
}

TEST_CASE("a Python thread that stays asleep is not read again", "[cpython]") {
  FakePython python(12);
  python.threads[0].wait = {.call = Call::sleep};
  python.look();
  python.run(python.inner, python.code("woken"));
  CHECK(python_functions(python.look().tasks.at(0)) == "inner outer ");
  ++python.threads[0].sleeps;
  CHECK(python_functions(python.look().tasks.at(0)) == "woken outer ");
}

TEST_CASE("only a word of the GIL is the GIL, and its holder is no waiter", "[cpython]") {
  FakePython python(11);
  python.target.put(python.gil + 8, std::array<Address, 2>{python.states[0], 1});
  python.threads[0].wait =
      python.threads[1].wait = {.call = Call::futex, .object = python.gil + 72};
  runtime::Look look = python.look();
  CHECK(look.tasks.at(0).sample.activity == Activity::running);
  CHECK(look.tasks.at(1).place.name == "the GIL");
  CHECK(look.tasks.at(1).sample.owner == 1);

  python.threads[1].wait = {.call = Call::futex, .object = python.gil - 8};
  ++python.threads[1].sleeps;
  look = python.look();
  CHECK(look.tasks.at(1).sample.activity == Activity::unknown);
  CHECK(runtime::known_wait(runtime::runtimes_named({"cpython"}), {}, "_PyRuntime+8") == nullptr);
}

TEST_CASE("the GIL's holder is asleep only while its frames stand still", "[cpython]") {
  FakePython python(9);
  python.target.put(python.gil + 8, std::array<Address, 2>{python.states[0], 1});
  python.threads[0].wait = {.call = Call::sleep};
  CHECK(python.look().tasks.at(0).sample.activity == Activity::timer);

  ++python.threads[0].sleeps;
  std::int32_t position = 0;
  python.target.before_read = [&](Address) {
    python.target.put(python.inner + python.layout.frame.position, position += 2);
  };
  CHECK(python.look().tasks.at(0).sample.activity == Activity::running);
}

TEST_CASE("Python's line tables are decoded in each format", "[cpython]") {
  using namespace std::string_view_literals;
  using runtime::cpython::line_at;
  CHECK(line_at(9, "\x00\x01\x06\x7f\x00\x02\x04\xfe"sv, 5, 4) == 6);
  CHECK(line_at(9, "\x00\x01\x06\x7f\x00\x02\x04\xfe"sv, 5, 6) == 135);
  CHECK(line_at(9, "\x00\x01\x06\x7f\x00\x02\x04\xfe"sv, 5, 10) == 133);
  CHECK(line_at(10, "\x04\x01\x02\x80\x02\xff"sv, 5, 2) == 6);
  CHECK(line_at(10, "\x04\x01\x02\x80\x02\xff"sv, 5, 4) == 0);
  CHECK(line_at(10, "\x04\x01\x02\x80\x02\xff"sv, 5, 6) == 5);
  // Two lines on, 100 on, no place, and one back.
  constexpr auto kTable = "\xe1\x04\x09\xe8\x48\x03\xf8\xf0\x03\x00\x01\x01"sv;
  CHECK(line_at(11, kTable, 5, 2) == 7);
  CHECK(line_at(11, kTable, 5, 4) == 107);
  CHECK(line_at(11, kTable, 5, 6) == 0);
  CHECK(line_at(11, kTable, 5, 8) == 106);
  CHECK(line_at(11, kTable, 5, 10) == 0);
}

TEST_CASE("a Python file is a library's by the folder that it is in", "[cpython]") {
  using runtime::cpython::library_module;
  CHECK(library_module("/usr/lib/python3.11/asyncio/events.py") == "asyncio.events");
  CHECK(library_module("/opt/env/lib/python3.14t/logging/__init__.py") == "logging");
  CHECK(library_module("/srv/v/lib64/python3.9/site-packages/flask/app.py") == "flask.app");
  CHECK(library_module("/usr/lib/python3/dist-packages/six.py") == "six");
  CHECK(library_module("<frozen importlib._bootstrap>") == "importlib._bootstrap");
  CHECK(library_module("/srv/shop/threading.py").empty());
  CHECK(library_module("/var/lib/python3-shop/app.py").empty());
  CHECK(library_module("<string>").empty());
}

}  // namespace conclevel::test
