// The HotSpot reader on saved images of real JVMs, each running tests/fixtures/jvm/Sleepers.java.
#include "conclevel/runtime/runtime.h"
#include "src/runtime/jvm/jvm_reader.h"
#include "src/runtime/jvm/threads.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"
#include "tests/unit/runtime/jvm_image.h"

namespace conclevel::test {
namespace {

namespace jvm = runtime::jvm;

struct Jvm : JvmImage {
  explicit Jvm(const std::string& name) : JvmImage(source("tests/fixtures/jvm/" + name + ".zst")) {}

  void look_again(double now = 0) {
    if (!reader) reader = jvm::open_reader(target);
    last = look(*reader, now);
    for (const auto& [tid, name] : last.thread_names) tids[name] = tid;
  }
  const runtime::Task& task_of(Pid tid) const {
    const auto found =
        std::ranges::find(last.tasks, tid, [](const auto& task) { return task.sample.tid; });
    REQUIRE(found != last.tasks.end());
    return *found;
  }
  const runtime::Task& operator[](const std::string& name) const { return task_of(tids.at(name)); }
  runtime::KernelThread& kernel(const std::string& name) {
    return *std::ranges::find(threads, tids.at(name), &runtime::KernelThread::tid);
  }

  // Where things are in the image, for tests that change it.
  jvm::VmStructs tables() {
    auto read = jvm::VmStructs::read(target);
    if (!read) throw std::runtime_error("the image has no tables");
    return *read;
  }
  Address in_thread(const std::string& name, std::string_view member) {
    jvm::VmStructs vm = tables();
    jvm::Metadata metadata(vm);
    jvm::Heap heap(vm, metadata);
    const jvm::JavaStacks stacks(vm, metadata);
    jvm::JavaThreads list(vm, heap, stacks);
    list.refresh(threads);
    return list.find(tids.at(name))->address + vm.field({member}).offset;
  }
  Address in_collector(std::string_view member) {
    jvm::VmStructs vm = tables();
    return word(vm.field({"Universe::_collectedHeap"}).offset) + vm.field({member}).offset;
  }
  Address word(Address address) { return target.value_at<Address>(address).value_or(0); }

  std::unique_ptr<runtime::Reader> reader;
  runtime::Look last;
  std::map<std::string, Pid> tids;
};

const std::vector<std::string> kJvmImages{"11", "17", "21", "24", "25", "25-compact", "17-wide"};

struct DumpedFrame {
  std::string function, file;
  int line = 0;
};

// Thread.print gives `"name" ... nid=TID ...`, and then `\tat Class.method(module/File.java:line)`.
std::map<Pid, std::vector<DumpedFrame>> thread_dump(const std::string& name) {
  std::map<Pid, std::vector<DumpedFrame>> dump;
  std::ifstream in(source("tests/fixtures/jvm/" + name + ".txt"));
  Pid tid = 0;
  for (std::string text; std::getline(in, text);) {
    if (text.starts_with('"')) {
      tid = std::stoi(text.substr(text.find("nid=") + 4), nullptr, 0);
    } else if (text.find("$$Lambda") == std::string::npos &&
               text.find("LambdaForm") == std::string::npos) {
      DumpedFrame frame{text.substr(4, text.find('(') - 4)};
      const size_t colon = text.rfind(':');
      if (colon != std::string::npos) {
        const size_t start = text.find_last_of("(/") + 1;
        frame.file = text.substr(start, colon - start);
        frame.line = std::stoi(text.substr(colon + 1));
      }
      dump[tid].push_back(frame);
    }
  }
  return dump;
}

TEST_CASE("every Java thread has the frames that jcmd prints") {
  const std::string name = GENERATE(from_range(kJvmImages));
  Jvm java(name);
  java.look_again();
  const auto dump = thread_dump(name);
  REQUIRE(dump.size() > 20);
  for (const auto& [inner, expected] : dump) {
    const Pid tid = std::ranges::find(java.threads, inner, &runtime::KernelThread::inner_tid)->tid;
    INFO(name << ", " << java.last.thread_names[tid]);
    REQUIRE(java.task_of(tid).stack);
    Stack frames = *java.task_of(tid).stack;
    std::erase_if(frames, [](const Frame& frame) {
      return runtime::matches({"*$$Lambda*", "*LambdaForm*"}, frame.function);
    });
    REQUIRE(frames.size() == expected.size());
    for (size_t i = 0; i < frames.size(); ++i) {
      CHECK(frames[i].function == expected[i].function);
      CHECK(frames[i].language == Language::java);
      CHECK(frames[i].library == !expected[i].function.starts_with("Sleepers"));
      if (expected[i].line <= 0) continue;  // a native method, or the entry of a synchronized one
      CHECK(frames[i].file == expected[i].file);
      // jcmd gives the line after `synchronized (ledger) {`.
      const bool entering = i == 0 && tid == java.tids.at("lock-then-monitor");
      CHECK(frames[i].line == expected[i].line - (entering ? 1 : 0));
    }
  }
}

TEST_CASE("each of Java's ways to wait is told apart") {
  struct Expected {
    std::string thread;
    Activity activity;
    std::string kind, owner;
    bool timed = false, fair = false;
  };
  const std::vector<Expected> all{
      {"compiled", Activity::lock, "Sleepers$Cart monitor", "holder"},
      {"deoptimised", Activity::lock, "Sleepers$Cart monitor", "holder"},
      {"static", Activity::lock, "Sleepers.class monitor", "holder"},
      {"fair", Activity::lock, "ReentrantLock", "holder", false, true},
      {"fair-timed", Activity::lock, "ReentrantLock", "holder", true, true},
      {"reader", Activity::lock, "ReentrantReadWriteLock", "holder"},
      {"stamped", Activity::lock, "StampedLock"},
      {"monitor-then-lock", Activity::lock, "ReentrantLock", "lock-then-monitor"},
      {"lock-then-monitor", Activity::lock, "Object monitor", "monitor-then-lock"},
      {"permit", Activity::permit, "Semaphore"},
      {"taker", Activity::receive, "LinkedBlockingQueue"},
      {"putter", Activity::send, "ArrayBlockingQueue"},
      {"latch", Activity::join, "CountDownLatch"},
      {"joiner", Activity::join, "Thread"},
      {"future", Activity::condition, "CompletableFuture"},
      {"waiter", Activity::condition, "Sleepers$Tax monitor"},
      {"a long name in 日本語 😀", Activity::condition},
      {"holder", Activity::timer, "", "", true},
      {"café", Activity::timer, "", "", true},
      {"main", Activity::io},
      {"pool-1-thread-1", Activity::idle},
      {"Finalizer", Activity::idle},
      {"Reference Handler", Activity::idle},
      {"Signal Dispatcher", Activity::idle}};
  const std::string name = GENERATE(from_range(kJvmImages));
  Jvm java(name);
  for (const double now : {0, 1}) {  // the second look takes another path
    java.look_again(now);
    CHECK(java.last.notes.empty());
    for (const Expected& expected : all) {
      INFO(name << ", " << expected.thread << ", look " << now);
      const runtime::Task& task = java[expected.thread];
      CHECK(task.sample.activity == expected.activity);
      CHECK(task.place.kind == expected.kind);
      CHECK((task.sample.object != 0) == !expected.kind.empty());
      CHECK(task.sample.owner == TaskId(expected.owner.empty() ? 0 : java.tids.at(expected.owner)));
      CHECK(task.sample.timed == expected.timed);
      CHECK(task.sample.fair == expected.fair);
    }
    CHECK(java["compiled"].sample.object == java["deoptimised"].sample.object);
    CHECK(java["fair"].sample.object == java["fair-timed"].sample.object);
    CHECK(java["fair"].sample.object != java["monitor-then-lock"].sample.object);
    for (const auto& [thread, tid] : java.tids) {
      INFO(name << ", " << thread);
      CHECK(java[thread].sample.activity != Activity::unknown);
      if (thread.starts_with("ForkJoinPool")) CHECK(java[thread].sample.activity == Activity::idle);
    }
  }
}

TEST_CASE("the native unwinder is taken through Java frames, and stops where the copy ends") {
  Jvm java(GENERATE(as<std::string>(), "17", "25"));
  java.look_again();
  const Address anchor = java.in_thread("deoptimised", "JavaThread::_anchor");
  Registers start{.ip = java.word(java.word(anchor) - 8)};
  start.general[7] = java.word(anchor);
  const auto unwound = [&](size_t size) {
    std::vector<std::uint8_t> copy(size);
    copy.resize(java.target.read(start.general[7], copy));
    Stack frames;
    Registers registers = start;
    while (registers.ip != 0) {
      REQUIRE(
          java.reader->generated_code()->step(registers, true, {start.general[7], copy}, frames));
    }
    std::erase_if(frames, [](const Frame& frame) { return frame.language != Language::java; });
    return frames;
  };
  const Stack whole = *java["deoptimised"].stack;
  CHECK(unwound(8192) == whole);
  const Stack cut = unwound(128);
  REQUIRE(cut.size() < whole.size());
  CHECK(std::equal(cut.begin(), cut.end(), whole.begin()));

  Registers elsewhere{.ip = 0x1234};
  Stack none;
  CHECK_FALSE(java.reader->generated_code()->step(elsewhere, true, {}, none));
  CHECK(java.reader->generated_code()->frames_at(0x1234).empty());
}

TEST_CASE("Java threads that have not moved are not read again") {
  Jvm java("17");
  java.look_again();
  const auto stack = java["compiled"].stack;
  java.target.reads_made = 0;
  java.look_again(1);
  CHECK(java["compiled"].stack == stack);
  CHECK(java.target.reads_made < 100);
  CHECK(java.last.thread_names.empty());
}

TEST_CASE("a Java thread that runs, or wakes while it is read, has no wait") {
  Jvm java("17");
  java.look_again();
  java.kernel("permit").wait.reset();
  ++java.kernel("fair").sleeps;
  const Address state = java.in_thread("fair", "JavaThread::_thread_state");
  const Address stack = java.word(java.in_thread("fair", "JavaThread::_anchor")) - 8;
  const auto in_java = static_cast<std::int32_t>(java.tables().constant({"_thread_in_Java"}));
  java.target.before_read = [&](Address address) {
    if (address == stack) java.target.put(state, in_java);
  };
  java.look_again(1);
  for (const char* thread : {"permit", "fair"}) {
    CHECK(java[thread].sample.activity == Activity::running);
    CHECK(java[thread].sample.object == 0);
    CHECK_FALSE(java[thread].stack);
  }
}

TEST_CASE("a stack that changed as it was read is dropped, though its thread is back in the wait") {
  Jvm java("17");
  java.look_again();
  ++java.kernel("holder").sleeps;
  const Address stack = java.word(java.in_thread("holder", "JavaThread::_anchor")) - 8;
  Address copies = 0;
  java.target.before_read = [&](Address address) {
    if (address == stack) java.target.put(stack + 8, ++copies);
  };
  java.look_again(1);
  CHECK(java["holder"].sample.activity == Activity::running);
  java.target.before_read = nullptr;
  java.look_again(2);
  CHECK(java["holder"].sample.activity == Activity::timer);
}

TEST_CASE("Java objects are not read during a collection, and keep their numbers after it") {
  Jvm java("17");
  java.look_again();
  const Address lock = java["reader"].sample.object;
  const Address active = java.in_collector("CollectedHeap::_is_gc_active");
  java.target.put(active, true);
  ++java.kernel("reader").sleeps;
  java.look_again(1);
  CHECK(java["reader"].sample.object == lock);  // as last seen from that stack
  CHECK(java["reader"].sample.owner == 0);
  CHECK(java["fair"].sample.activity == Activity::lock);
  // A reader that has seen no such stack before can only say that the thread is stopped.
  const runtime::Look first = java.look(*jvm::open_reader(java.target));
  const auto parked = std::ranges::find(first.tasks, java.tids.at("reader"),
                                        [](const auto& task) { return task.sample.tid; });
  CHECK(parked->sample.activity == Activity::paused);
  CHECK(parked->sample.object == 0);
  java.target.put(active, false);
  java.look_again(2);
  CHECK(java["reader"].sample.object == lock);
  CHECK(java["fair"].sample.owner == TaskId(java.tids.at("holder")));
}

TEST_CASE("a monitor's new owner is seen though its waiters have slept on") {
  Jvm java("17");
  java.look_again();
  const Address owner_word = java["static"].sample.object;
  const Address anchor = java.word(java.in_thread("latch", "JavaThread::_anchor"));
  java.target.put(owner_word, anchor);  // an address on the holder's stack
  java.look_again(1);
  CHECK(java["static"].sample.owner == TaskId(java.tids.at("latch")));
}

TEST_CASE("pauses come from the VM's counter, or without it from the looks") {
  Jvm java("17");
  const Address prologue = java.tables().field({"PerfMemory::_prologue"}).offset;
  SECTION("with it") {
    const Address start = java.word(prologue);
    const auto& bytes = java.target.memory().at(start);
    const std::string name = "sun.rt.safepointTime";
    const Address named =
        start + (std::search(bytes.begin(), bytes.end(), name.begin(), name.end()) - bytes.begin());
    const Address counter = (named + name.size() + 8) / 8 * 8;
    java.look_again();
    CHECK(java.last.paused == 0);
    java.target.put(counter, java.word(counter) + 250'000'000);
    java.look_again(1);
    CHECK(java.last.paused == 0.25);
  }
  SECTION("without it") {
    java.target.put(prologue, Address{0});
    java.look_again();
    java.look_again(1);
    CHECK(java.last.paused == 0);
    java.target.put(java.in_collector("CollectedHeap::_is_gc_active"), true);
    java.look_again(1.5);
    CHECK(java.last.paused == 0.5);
  }
}

TEST_CASE("a monitor's waiter that wakes only to look again stays in the same wait") {
  Jvm java("17");
  java.look_again();
  runtime::KernelThread& thread = java.kernel("static");
  REQUIRE(thread.wait.value_or(OpenWait{}).timed);
  ++thread.sleeps;
  java.look_again(5);
  CHECK(java["static"].sample.age == 5);
  thread.sleeps += 3;
  java.look_again(6);
  CHECK(java["static"].sample.age == 0);
}

TEST_CASE("under ZGC, waits are known by their frames alone") {
  Jvm java("25-zgc");
  java.look_again();
  REQUIRE(java.last.notes.size() == 1);
  CHECK(java.last.notes[0].find("ZGC") != std::string::npos);
  const auto count = [&](Activity activity) {
    return std::ranges::count(java.last.tasks, activity,
                              [](const auto& task) { return task.sample.activity; });
  };
  CHECK(count(Activity::lock) == 9);
  CHECK(count(Activity::permit) == 1);
}

TEST_CASE("a JVM that cannot be read says why") {
  Jvm java("17");
  std::string reason;
  SECTION("an unknown version") {
    java.target.put(java.tables().field({"Abstract_VM_Version::_vm_major_version"}).offset, 99);
    reason = "its version is 99";
  }
  SECTION("a member that has been renamed") {
    const std::string name = "_orig_pc_offset";
    for (auto& [start, bytes] : java.target.memory()) {
      const auto found = std::search(bytes.begin(), bytes.end(), name.begin(), name.end());
      if (found != bytes.end()) found[1] = 'x';
    }
    reason = "lack nmethod::_orig_pc_offset";
  }
  SECTION("no tables") {
    java.target.memory().clear();
    reason = "does not describe itself";
  }
  for (int i = 0; i < 10; ++i) java.look_again(i);
  CHECK(java.last.failed);
  CHECK(java.last.tasks.empty());
  REQUIRE(java.last.notes.size() == 1);
  CHECK(java.last.notes[0].find(reason) != std::string::npos);
}

TEST_CASE("a JVM that is still starting is read once it has started") {
  Jvm java("17");
  const Address list = java.tables().field({"ThreadsSMRSupport::_java_thread_list"}).offset;
  const Address threads = java.word(list);
  java.target.put(list, Address{0});
  java.look_again();
  CHECK(java.last.failed);
  CHECK(java.last.notes.empty());
  java.target.put(list, threads);
  java.look_again(1);
  CHECK(java["permit"].sample.activity == Activity::permit);
}

}  // namespace
}  // namespace conclevel::test
