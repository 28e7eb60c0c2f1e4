#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "conclevel/base/error.h"
#include "conclevel/target/procfs.h"
#include "tests/support/catch.h"
#include "tests/unit/target/subject.h"

using namespace conclevel;
using namespace conclevel::test;

TEST_CASE("variables are named down to the member, but not into a library's types") {
  const std::string variant = GENERATE("plain", "clang", "static");
  CAPTURE(variant);
  const Subject subject({subject_path(variant)});
  Image image(subject.process(), {});
  const auto name = [&](const char* label, Address offset = 0) {
    return image.place_of(subject[label] + offset).name;
  };
  CHECK(name("queue") == "shop::queue.id");
  CHECK(name("lock") == "shop::queue.lock");
  CHECK(name("filled", 40) == "shop::queue.filled");
  CHECK(name("index", 12) == "shop::queue.index");
  CHECK(name("slot") == "shop::queue.slots[3]");
  CHECK(name("cell") == "shop::queue.cells[2][1].misses");
  CHECK(name("open", 2) == "shop::queue+10");
  CHECK(name("far") == "far_counts[60000]");
  CHECK(name("once") == "compare::once");
  CHECK(image.place_of(subject["far"]).region == variant);
  CHECK(notes_of(image).empty());
}

TEST_CASE("stacks pass through libc without frame pointers, with inlined calls and lines") {
  const std::string variant = GENERATE("plain", "clang", "static");
  const Subject subject({subject_path(variant)});
  Image image(subject.process(), {});
  const Stack stack = subject.unwound(image);
  Stack own;
  std::string shown;
  for (const Frame& frame : stack) {
    shown += fmt::format("{} {}:{} {}\n", frame.function, frame.file, frame.line, frame.library);
    if (frame.file.ends_with("subject.cpp") && !frame.library) own.push_back(frame);
  }
  CAPTURE(variant, shown);
  REQUIRE(own.size() == 5);
  CHECK(own[0].function == "capture");
  CHECK(own[1].function == "inlined_step");
  CHECK(own[1].line == static_cast<int>(subject["inlined-line"]));
  CHECK(own[2].function == "compare::{lambda}");
  CHECK(own[2].line == static_cast<int>(subject["lambda-line"]));
  CHECK(own[3].function == "compare");
  CHECK(own[4].function == "main");
  CHECK(own[4].line == static_cast<int>(subject["main-line"]));
  CHECK(own[4].module == variant);
  CHECK(stack.back().function == "_start");
  for (const Frame& frame : stack) {
    if (frame.module != variant || contains(frame.function, "call_once")) CHECK(frame.library);
  }
  CHECK(image.function_start(subject["compare"] + 9) == subject["compare"]);
}

TEST_CASE("a short or scrambled stack ends the walk, and its bytes do not come out") {
  const Subject subject;
  Image image(subject.process(), {});
  auto sample = subject.sample(image);
  CHECK(image.unwind(sample.registers, {}).back().function == "capture");
  std::ranges::fill(sample.stack, 0x41);
  CHECK(image.unwind(sample.registers, sample.stack).back().function == "capture");
}

TEST_CASE("memory without a symbol is named by its region") {
  const Subject subject;
  Image image(subject.process(), {});
  CHECK(image.place_of(subject["heap"]).region == "heap");
  CHECK(image.place_of(subject["heap"]).name.empty());
  CHECK(image.place_of(subject["stack"]).region == "stack");
  CHECK(image.place_of(subject["shared"]).region == "shared memory");
  CHECK(image.place_of(subject["generated"]).region == "anonymous memory");
  CHECK(image.place_of(8).region.empty());
  CHECK(image.shared_location(subject["shared"] + 4100).value().offset == 4100);
  CHECK_FALSE(image.shared_location(subject["heap"]));
  CHECK(image.in_file(subject["compare"]));
  CHECK_FALSE(image.in_file(subject["generated"]));

  bool vdso_named = false;
  for (Address offset = 0; offset < 8192 && !vdso_named; offset += 4) {
    const Frame frame = image.frames_at(subject["vdso"] + offset).back();
    vdso_named = frame.module == "[vdso]" && frame.library && contains(frame.function, "clock_get");
  }
  CHECK(vdso_named);
}

TEST_CASE("descriptors are named by their kind") {
  const Subject subject;
  Image image(subject.process(), {});
  for (const char* kind : {"eventfd", "epoll", "socket"}) {
    CHECK(image.descriptor_name(static_cast<int>(subject[kind])) == kind);
  }
  CHECK(image.descriptor_name(99999).empty());
  const Pipe pipe = make_pipe();
  CHECK(Image(getpid(), {}).descriptor_name(pipe.read.get()) == "pipe");
}

TEST_CASE("a read goes as far as memory does") {
  const size_t page = getpagesize();
  auto* pages = static_cast<std::uint8_t*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  pages[page - 1] = 7;
  mprotect(pages + page, page, PROT_NONE);
  std::array<std::uint8_t, 16> bytes{};
  CHECK(Image(getpid(), {}).read(reinterpret_cast<Address>(pages + page - 3), bytes) == 3);
  CHECK(bytes[2] == 7);
  munmap(pages, 2 * page);
}

TEST_CASE("a library that is loaded later is found") {
  const Subject subject;
  Image image(subject.process(), {});
  subject.send(subject_path("plugin.so") + "\n");
  const Address counts = subject["plugin"];
  image.refresh();
  CHECK(image.place_of(counts + 16).name == "plugin_counts[2]");
  CHECK(image.place_of(counts).region == "plugin.so");
}

TEST_CASE("a library that takes the place of an unloaded one has its own names") {
  const TempDir folder;
  const std::string second = folder / GENERATE("second.so", "plugin.so");  // or written over it
  write_file(folder / "plugin.so", read_file(subject_path("plugin.so")).value());
  const Subject subject;
  subject.send(folder / "plugin.so\n");
  const Address counts = subject["plugin"];
  Image image(subject.process(), {});
  REQUIRE(image.place_of(counts).name == "plugin_counts[0]");
  subject.send("-\n");
  REQUIRE(subject["unloaded"] == 0);
  write_file(second, read_file(subject_path("second.so")).value());
  subject.send("+" + second + "\n");
  REQUIRE(subject["other"] == counts);
  CHECK(eventually([&] { return image.place_of(counts).name == "second_counts[0]"; }, 10));
}

TEST_CASE("code and names outlast the process, and an exec") {
  const bool exec = GENERATE(false, true);
  Subject subject;
  Image image(subject.process(), {});
  std::array<std::uint8_t, 32> before{};
  std::array<std::uint8_t, 32> after{};
  REQUIRE(image.read(subject["compare"], before) == before.size());
  if (exec) {
    subject.send("exec\n");
    REQUIRE(eventually([&] { return process_status(subject.pid()).value().name == "cat"; }));
    subject.send("echoed\n");
    subject.await("echoed");
  } else {
    subject.signal(SIGKILL);
    subject.wait();
    CHECK_FALSE(process_status(subject.pid()));
  }
  image.refresh();
  CHECK(image.read(subject["compare"], after) == after.size());
  CHECK(after == before);
  CHECK(image.read(subject["stack"], after) == 0);
  CHECK(image.frames_at(subject["compare"]).back().function == "compare");
  CHECK(image.place_of(subject["lock"]).name == "shop::queue.lock");
}

TEST_CASE("a process whose main thread has exited is still there") {
  const Subject subject;
  Image earlier(subject.process(), {});
  subject.send("leave-main\nlocals\n");
  const Address allocated = subject["allocated"];
  REQUIRE(eventually(
      [&] { return contains(read_file("/proc/" + subject.id() + "/stat").value_or(""), ") Z "); }));
  CHECK_FALSE(process_status(subject.pid(), true).value().zombie);
  Image later(subject.process(), {});
  earlier.refresh();
  for (Image* image : {&earlier, &later}) {
    CHECK(subject.unwound(*image).back().function == "_start");
    CHECK(image->place_of(subject["local"]).region == "stack");
    CHECK(image->place_of(allocated).region == "heap");
    CHECK(image->descriptor_name(static_cast<int>(subject["epoll"])) == "epoll");
  }
}

TEST_CASE("processes are described, and their descendants listed") {
  const TempDir root;
  const Subject subject({subject_path("plain"), root.path()});
  const ProcessStatus status = process_status(subject.process(), true).value();
  CHECK(status.parent == subject.pid());
  CHECK(status.innermost_pid == 1);
  CHECK(status.name == "plain");
  CHECK_FALSE((status.kernel_thread || status.zombie || status.narrow));
  CHECK(descendants_of(getpid()) == std::vector{subject.pid(), subject.process()});
  CHECK_THROWS_AS(cgroup_processes(root.path()), Error);
}
