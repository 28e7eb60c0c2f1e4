// What is read of real sleeping threads: their stacks, their locks' owners, and why they sleep.
#include <elf.h>
#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <sstream>

#include "src/capture/image_inspector.h"
#include "tests/support/catch.h"
#include "tests/support/child.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

struct SleepingThread {
  int line = 0;
  OpenWait wait;
  Stack stack;
};

// The frame pointer and link register, which /proc does not give. False if the thread has moved.
bool add_frame_registers(Pid tid, Registers& registers) {
  user_regs_struct all{};
  iovec into{&all, sizeof all};
  REQUIRE(ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) == 0);
  ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
  waitpid(tid, nullptr, __WALL);
  ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &into);
  ptrace(PTRACE_DETACH, tid, nullptr, nullptr);
#if defined(__aarch64__)
  std::copy_n(&all.regs[29], 2, &registers.general[29]);
  return all.sp == stack_pointer(registers);
#else
  registers.general[6] = all.rbp;
  return all.rsp == stack_pointer(registers);
#endif
}

// A program of tests/subjects whose threads announce themselves, and then sleep in one place.
class SleepingProgram {
 public:
  explicit SleepingProgram(const std::string& name) : child_({built("tests/subjects/" + name)}) {}

  Pid pid() const { return child_.pid(); }
  Inspector& inspector() {
    if (!inspector_) inspector_.emplace(pid(), Image::Options{});
    return *inspector_;
  }

  SleepingThread thread(const std::string& name) {
    child_.await(name + " ");
    const std::string out = "\n" + child_.out();
    const size_t start = out.find("\n" + name + " ");
    REQUIRE(start != std::string::npos);
    SleepingThread thread;
    Pid tid = 0;
    std::istringstream(out.substr(start + name.size() + 2)) >> tid >> thread.line;
    Registers registers;
    REQUIRE(eventually([&] {
      return read_call(tid, thread.wait, registers) && add_frame_registers(tid, registers);
    }));
    // That has interrupted a sleep, which then holds only what remains of its duration.
    if (thread.wait.call == Call::sleep) {
      REQUIRE(eventually([&] { return read_call(tid, thread.wait, registers); }));
    }
    const Inspector::Sleeper sleeper =
        inspector().unwind_sleeper(registers, inspector().copy_stack(registers), thread.wait.call);
    thread.stack = sleeper.stack;
    thread.wait.retry = sleeper.retry;
    runtime::mark_library_frames(inspector().runtimes(), thread.stack);
    return thread;
  }

  Pid owner_awaited_by(const std::string& name) {
    const SleepingThread waiter = thread(name);
    return inspector().owner_of(waiter.wait, waiter.stack);
  }

 private:
  // The file has the call's number, six arguments, the stack pointer and the instruction pointer.
  bool read_call(Pid tid, OpenWait& wait, Registers& registers) const {
    std::istringstream text(
        read_file(fmt::format("/proc/{}/task/{}/syscall", pid(), tid)).value_or(""));
    long number = 0;
    std::array<Address, 6> arguments{};
    text >> number >> std::hex;
    for (Address& argument : arguments) text >> argument;
    text >> registers.general[kHostArch == Arch::arm64 ? 31 : 7] >> registers.ip;
    const Address operation = arguments[1] & FUTEX_CMD_MASK;
    wait = {.call = number == SYS_futex ? Call::futex : Call::sleep,
            .object = arguments[0],
            .op = operation == FUTEX_WAIT      ? FutexOp::wait
                  : operation == FUTEX_LOCK_PI ? FutexOp::wait_pi
                                               : FutexOp::wait_bitset,
            .value = static_cast<std::uint32_t>(arguments[2])};
    return text &&
           (number == SYS_futex || number == SYS_nanosleep || number == SYS_clock_nanosleep);
  }

  Child child_;
  std::optional<ImageInspector> inspector_;
};

const Frame* first_own_frame(const Stack& stack) {
  const auto found = std::ranges::find(stack, false, &Frame::library);
  return found != stack.end() ? &*found : nullptr;
}

}  // namespace

TEST_CASE("musl is told from glibc, static or dynamic, and stripped too") {
  const std::string variant = GENERATE("musl", "musl-static", "musl-stripped", "glibc");
  SleepingProgram program("waits-" + variant);
  program.thread("join");
  const runtime::Runtimes& found = program.inspector().runtimes();
  CAPTURE(variant);
  REQUIRE(found.size() == 1);
  CHECK(found[0]->name == variant.substr(0, variant.find('-')));
}

TEST_CASE("a stack leads through musl to the user's line") {
  const std::string variant = GENERATE("musl", "musl-static");
  SleepingProgram program("waits-" + variant);
  for (const char* name :
       {"join", "normal", "inheriting", "reader", "writer", "condition", "sleep"}) {
    CAPTURE(variant, name);
    const SleepingThread thread = program.thread(name);
    const Frame* own = first_own_frame(thread.stack);
    REQUIRE(own != nullptr);
    CHECK(own->file.ends_with("waits.c"));
    CHECK(own->line == thread.line);
    CHECK(std::ranges::count(thread.stack, false, &Frame::library) == 1);
  }
  const auto role_of = [&](const char* name) {
    const auto* wait =
        runtime::known_wait(program.inspector().runtimes(), program.thread(name).stack, "");
    return wait != nullptr ? wait->role : Role::unknown;
  };
  CHECK(role_of("join") == Role::work);
  CHECK(role_of("normal") == Role::lock);
}

TEST_CASE("a stripped static program has the same calls, and musl's are library code") {
  SleepingProgram whole("waits-musl-static");
  SleepingProgram stripped("waits-musl-stripped");
  for (const char* name : {"join", "normal", "condition", "sleep"}) {
    CAPTURE(name);
    const Stack named = whole.thread(name).stack;
    const Stack bare = stripped.thread(name).stack;
    REQUIRE(first_own_frame(bare) != nullptr);
    CHECK(first_own_frame(bare)->offset == first_own_frame(named)->offset);
    CHECK(bare.front().library);
  }
}

TEST_CASE("a lock's owner is given only where its memory names one") {
  const std::string variant = GENERATE("musl", "musl-static", "musl-stripped", "glibc");
  SleepingProgram program("waits-" + variant);
  for (const char* name : {"checking", "recursive", "robust", "inheriting"}) {
    CAPTURE(variant, name);
    CHECK(program.owner_awaited_by(name) == program.pid());
  }
  for (const char* name : {"normal", "reader", "writer"}) {
    CAPTURE(variant, name);
    CHECK(program.owner_awaited_by(name) == (variant == "glibc" ? program.pid() : 0));
  }
  for (const char* name : {"join", "condition", "behind-reader", "shared-1", "shared-2"}) {
    CAPTURE(variant, name);
    CHECK(program.owner_awaited_by(name) == 0);
  }
}

TEST_CASE("a sleep between two tries of a lock is a retry in C") {
  const std::string variant = GENERATE("musl", "musl-static", "glibc");
  SleepingProgram program("waits-" + variant);
  CAPTURE(variant);
  CHECK(program.thread("retry").wait.retry);
  CHECK_FALSE(program.thread("sleep").wait.retry);
}

TEST_CASE("a retry is told from a periodic sleep in C++ and Rust") {
  const std::string variant = GENERATE("c++", "clang", "rust");
  SleepingProgram program("sleepers-" + variant);
  CAPTURE(variant);
  CHECK(program.thread("retry-lock").wait.retry);
  CHECK(program.thread("retry-word").wait.retry);
  CHECK_FALSE(program.thread("periodic").wait.retry);
}

}  // namespace conclevel::test
