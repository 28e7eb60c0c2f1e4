// The Go reader on memory that a test controls: both processors, time, crowds, and damage.
#include "src/runtime/go/library.h"
#include "tests/support/catch.h"
#include "tests/unit/runtime/go_fake.h"

namespace conclevel::test {
namespace {

std::vector<runtime::Task> goroutines_doing(const runtime::Look& look, Activity activity) {
  std::vector<runtime::Task> tasks = look.tasks;
  std::erase_if(tasks, [&](const runtime::Task& task) { return task.sample.activity != activity; });
  return tasks;
}

runtime::Task only_goroutine(const runtime::Look& look, Activity activity) {
  const std::vector<runtime::Task> tasks = goroutines_doing(look, activity);
  REQUIRE(tasks.size() == 1);
  return tasks.front();
}

std::vector<std::string> go_functions(const runtime::Task& task) {
  std::vector<std::string> names;
  for (const Frame& frame : task.stack ? *task.stack : Stack()) names.push_back(frame.function);
  return names;
}

}  // namespace

TEST_CASE("goroutines on one mutex are one sample, named after the longest waiter", "[go]") {
  FakeGo go(GENERATE(Arch::x86_64, Arch::arm64));
  const Address mutex = go.allocate(8);
  const Address first = go.spawn(FakeGo::kWaits, FakeGo::locking(mutex));
  go.spawn(FakeGo::kWaits, FakeGo::locking(mutex));
  go.spawn(FakeGo::kDead, FakeGo::locking(mutex));
  CHECK_FALSE(only_goroutine(go.look(), Activity::lock).sample.fair);
  go.look();

  go.target.put(first + FakeGo::kTurns, std::uint8_t{5});
  go.target.put(mutex, std::uint32_t{2 << 3 | 4 | 1});
  const runtime::Task task = only_goroutine(go.look(), Activity::lock);
  CHECK(task.sample.tasks == 2);
  CHECK(task.sample.task == (kLightTask | 3));
  CHECK(task.sample.object == mutex);
  CHECK(task.sample.turns == 5);
  CHECK(task.sample.fair);
  CHECK(go_functions(task).back() == "main.update");
}

TEST_CASE("a goroutine's age is that of one wait", "[go]") {
  FakeGo go;
  const Address mutex = go.allocate(8);
  const Address g = go.spawn(FakeGo::kWaits, FakeGo::locking(mutex));
  const auto age = [&] { return only_goroutine(go.look(), Activity::lock).sample.age; };
  // One repeat may be a count of turns that has wrapped.
  CHECK(age() == 0);
  CHECK(age() == 0);
  CHECK(std::lround(10 * age()) == 1);

  SECTION("which goes on when the collector moves and scans its stack") {
    go.stop_at(g, FakeGo::locking(mutex));
    go.target.put(g + FakeGo::kStatus, FakeGo::kWaits | 0x1000);
    CHECK(std::lround(10 * age()) == 2);
  }
  SECTION("which is over once it has run") {
    go.target.put(g + FakeGo::kTurns, std::uint8_t{1});
    CHECK(age() == 0);
  }
  SECTION("which another goroutine does not inherit with its g") {
    go.target.put(g + FakeGo::kId, Address{99});
    CHECK(age() == 0);
  }
}

TEST_CASE("a goroutine that was preempted without a frame keeps its caller", "[go]") {
  FakeGo go(GENERATE(Arch::x86_64, Arch::arm64));
  std::vector<std::string> functions{"main.leaf", "main.update"};
  if (GENERATE(false, true)) functions.insert(functions.begin(), "runtime.asyncPreempt");
  FakeGo::Calls calls;
  for (const std::string& function : functions) calls.push_back({function});
  go.spawn(FakeGo::kRunnable, calls);
  CHECK(go_functions(only_goroutine(go.look(), Activity::runnable)) == functions);
}

TEST_CASE("a weighted semaphore gives permits, with its size", "[go]") {
  FakeGo go;
  const Address semaphore = go.allocate(8);
  go.target.put(semaphore, Address{12});
  go.spawn(FakeGo::kWaits, {{"runtime.gopark"},
                            {"runtime.selectgo"},
                            {"golang.org/x/sync/semaphore.(*Weighted).Acquire", semaphore},
                            {"main.update"}});
  const TaskSample sample = only_goroutine(go.look(), Activity::permit).sample;
  CHECK(sample.object == semaphore);
  CHECK(sample.capacity == 12);
}

TEST_CASE("what fails a check costs a goroutine its stack or its object", "[go]") {
  FakeGo go;
  const Address mutex = go.allocate(8);
  const auto word_at = [&](Address at) { return go.target.value_at<Address>(at).value_or(0); };

  SECTION("it moves while its stack is read") {
    const Address g = go.spawn(FakeGo::kWaits, FakeGo::locking(mutex));
    go.target.put(g + FakeGo::kSp, Address{0x9000});
    go.target.put(g, std::array<Address, 2>{0x9000, 0x9100});
    go.target.map(0x9000, 0x100);
    go.target.before_read = [&](Address at) {
      if (at == 0x9000) go.target.put(g + FakeGo::kStatus, FakeGo::kRunning);
    };
    CHECK_FALSE(only_goroutine(go.look(), Activity::running).stack);
  }
  SECTION("a return address is not in Go's code") {
    const Address g = go.spawn(FakeGo::kWaits, FakeGo::locking(mutex));
    go.target.put(word_at(g + FakeGo::kSp) + FakeGo::kFrameSize, Address{0x1234});
    CHECK_FALSE(only_goroutine(go.look(), Activity::unknown).stack);
  }
  SECTION("two frames name different mutexes") {
    FakeGo::Calls calls = FakeGo::locking(mutex);
    calls[2].argument += 64;
    go.spawn(FakeGo::kWaits, calls);
    CHECK(only_goroutine(go.look(), Activity::lock).sample.object == 0);
  }
  SECTION("its sudog has gone to another goroutine") {
    const Address g = go.spawn_receiver(go.make_channel(4));
    go.target.put(word_at(g + FakeGo::kWaiting) + FakeGo::kOwner, g + 8);
    CHECK(only_goroutine(go.look(), Activity::receive).sample.object == 0);
  }
  SECTION("its list of channels is a loop") {
    const Address sudog = word_at(go.spawn_receiver(go.make_channel(4)) + FakeGo::kWaiting);
    go.target.put(sudog + FakeGo::kNextCase, sudog);
    CHECK(only_goroutine(go.look(), Activity::receive).sample.object == 0);
  }
}

TEST_CASE("a few waiters are counted exactly in a crowd, which is sampled", "[go]") {
  constexpr int kSessions = 5000, kLooks = 60;
  FakeGo go;
  const Address mutex = go.allocate(8);
  for (int i = 0; i < kSessions; ++i) {
    go.spawn_receiver(go.make_channel(0));
    if (i % 1000 == 7) go.spawn(FakeGo::kWaits, FakeGo::locking(mutex));
  }
  double sessions = 0;
  for (int i = 0; i < kLooks; ++i) {
    go.target.reads_made = 0;
    const runtime::Look look = go.look();
    if (i > 0) CHECK(go.target.reads_made < kSessions / 4);
    CHECK(only_goroutine(look, Activity::lock).sample.tasks == 5);
    // No channel is said to have the waiters of others.
    const TaskSample idle = only_goroutine(look, Activity::receive).sample;
    CHECK(idle.object == 0);
    sessions += idle.tasks / kLooks;
  }
  CHECK(std::abs(sessions - kSessions) < 0.01 * kSessions);
}

TEST_CASE("a goroutine of the crowd that begins to wait for a lock is found, and kept", "[go]") {
  FakeGo go;
  const Address mutex = go.allocate(8);
  const Address jobs = go.make_channel(8);
  Address last = 0;
  for (int i = 0; i < 1000; ++i) last = go.spawn_receiver(jobs);
  const runtime::Task workers = only_goroutine(go.look(), Activity::receive);
  CHECK(workers.sample.object == jobs);
  CHECK(workers.place.kind == "chan int");

  go.stop_at(last, FakeGo::locking(mutex));
  for (int i = 0; i < 6; ++i) go.look();
  for (int i = 0; i < 50; ++i) CHECK(only_goroutine(go.look(), Activity::lock).sample.tasks == 1);
}

TEST_CASE("every look sees a hung goroutine among hundreds of busy ones", "[go]") {
  FakeGo go;
  go.spawn(FakeGo::kWaits, FakeGo::locking(go.allocate(8)));
  for (int i = 0; i < 600; ++i) go.spawn(FakeGo::kRunning, {{"main.session"}});
  for (int i = 0; i < 20; ++i) CHECK(only_goroutine(go.look(), Activity::lock).sample.tasks == 1);
}

TEST_CASE("a Go program that cannot be read gets a note, and one that is starting does not",
          "[go]") {
  FakeGo go;
  const auto last_of_many = [&] {
    for (int i = 0; i < 20; ++i) go.look();
    return go.look();
  };
  SECTION("no goroutines yet") {
    go.target.put(FakeGo::kCount, Address{0});
    const runtime::Look early = go.look();
    CHECK(early.failed);
    CHECK(early.notes.empty());
    go.target.put(FakeGo::kCount, Address{1});
    CHECK_FALSE(last_of_many().failed);
  }
  SECTION("damaged") {
    const auto [region, reason] = GENERATE(std::pair(FakeGo::kTable, "table of functions"),
                                           std::pair(FakeGo::kTypes, "does not describe runtime.g"),
                                           std::pair(FakeGo::kText, "list of them"));
    go.target.unmap(region);
    const runtime::Look look = last_of_many();
    CHECK(look.failed);
    REQUIRE(look.notes.size() == 1);
    CHECK(look.notes.front().find(reason) != std::string::npos);
  }
}

TEST_CASE("Go's standard library and dependencies are told from the user's packages", "[go]") {
  const auto library = [](const std::string& function, const std::string& file) {
    return runtime::go::is_library_frame(
        {.function = function, .file = file, .language = Language::go});
  };
  CHECK(library("math/rand.Float64", "/usr/local/go/src/math/rand/rand.go"));
  CHECK(library("math/rand.Float64", "math/rand/rand.go"));
  CHECK(library("reflect.mapassign", "/usr/lib/go-1.22/src/runtime/map.go"));
  CHECK(library("aeshashbody", "runtime/asm_amd64.s"));
  CHECK(library("go.uber.org/zap.New", "/home/a/go/pkg/mod/go.uber.org/zap@v1.27.0/logger.go"));
  CHECK(library("go.uber.org/zap.New", "go.uber.org/zap@v1.27.0/logger.go"));
  CHECK(library("example.com/b.Get", "/app/vendor/example.com/b/b.go"));

  CHECK_FALSE(library("shop/internal/db.Save", "shop/internal/db/db.go"));
  CHECK_FALSE(library("shop/log.Write", "/home/a/src/log/write.go"));
  CHECK_FALSE(library("go.example.com/shop.Run", "go.example.com/shop/run.go"));
  CHECK_FALSE(library("main.run", "/home/a/go/pkg/mod/example.com/tool@v1.0.0/main.go"));
}

}  // namespace conclevel::test
