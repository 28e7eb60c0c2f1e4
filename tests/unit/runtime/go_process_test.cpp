// The Go reader on tests/subjects/goroutines.go, which says itself where each goroutine waits.
#include <cstdlib>
#include <sstream>

#include "conclevel/base/clock.h"
#include "src/capture/image_target.h"
#include "src/runtime/go/reader.h"
#include "tests/support/catch.h"
#include "tests/support/child.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

struct ExpectedGoroutine {
  std::string function;
  Activity activity;
  std::string kind;
  double tasks = 1;
  std::uint32_t capacity = 0;
  bool timed = false;
};

const std::vector<ExpectedGoroutine> kExpectedGoroutines{
    {"onMutex", Activity::lock, "sync.Mutex", 3},
    {"onWriter", Activity::lock, "sync.RWMutex", 2},
    {"onReader", Activity::lock, "sync.RWMutex"},
    {"onGroup", Activity::join, "sync.WaitGroup"},
    {"onCond", Activity::condition, "sync.Cond"},
    {"onReceive", Activity::receive, "chan *main.job", 1, 3},
    {"onSend", Activity::send, "chan int"},
    {"onPermit", Activity::permit, "chan struct{}", 1, 1, true},
    {"onSignal", Activity::receive, "chan struct{}", 1, 1},
    {"onSelect", Activity::select},
    {"onTicker", Activity::timer, "", 1, 0, true},
    {"onSleep", Activity::timer},
    {"onAccept", Activity::io},
    {"onTransport", Activity::permit, "http.Transport", 1, 1},
    {"onTransport.func1", Activity::io},
    {"main", Activity::io},
};

struct AnnouncedWait {
  int line = 0;
  Address object = 0;
};

std::map<std::string, AnnouncedWait> announced_waits(const Child& child) {
  std::map<std::string, AnnouncedWait> waits;
  std::istringstream text(child.out());
  AnnouncedWait wait;
  for (std::string name; text >> name >> wait.line >> wait.object;) waits[name] = wait;
  return waits;
}

// All are said to be asleep, as the one in a system call is. Our numbers are not the process's own.
constexpr Pid kOurTidOffset = 1 << 23;
std::vector<runtime::KernelThread> sleeping_threads(const Child& child) {
  std::vector<runtime::KernelThread> threads;
  std::istringstream names(run({"ls", "/proc/" + child.id() + "/task"}).out);
  for (Pid tid = 0; names >> tid;) {
    threads.push_back({tid + kOurTidOffset, tid, 0, OpenWait{.call = Call::read}});
  }
  return threads;
}

std::vector<runtime::Task> tasks_at(const runtime::Look& look, const std::string& function,
                                    int line) {
  std::vector<runtime::Task> found;
  for (const runtime::Task& task : look.tasks) {
    const auto is_it = [&](const Frame& at) { return at.function == function && at.line == line; };
    if (task.stack && std::ranges::any_of(*task.stack, is_it)) found.push_back(task);
  }
  return found;
}

}  // namespace

TEST_CASE("every kind of goroutine wait is read, with its object and line", "[go]") {
  const std::string build = GENERATE("goroutines", "goroutines-stripped");
  CAPTURE(build);
  const char* folder = std::getenv("TEST_GO_SUBJECTS");
  const Child child(
      {folder != nullptr ? folder + ("/" + build) : built("tests/subjects/" + build)});
  REQUIRE(eventually([&] { return announced_waits(child).size() == kExpectedGoroutines.size(); }));
  const auto announced = announced_waits(child);

  Image image(child.pid(), {});
  image.refresh();
  ImageTarget target(image);
  const auto reader = runtime::go::open_reader(target);
  runtime::Look look;
  const auto tasks_of = [&](const std::string& name) {
    return tasks_at(look, "main." + name, announced.at(name).line);
  };
  // A goroutine announces its wait a moment before it begins.
  eventually(
      [&] {
        look = reader->look(monotonic_now(), sleeping_threads(child), {});
        return std::ranges::all_of(kExpectedGoroutines, [&](const ExpectedGoroutine& expected) {
          double settled = 0;
          for (const runtime::Task& task : tasks_of(expected.function)) {
            if (task.sample.activity == expected.activity) settled += task.sample.tasks;
          }
          return settled == expected.tasks;
        });
      },
      30);
  CAPTURE(look.notes);

  for (const ExpectedGoroutine& expected : kExpectedGoroutines) {
    CAPTURE(expected.function);
    double tasks = 0;
    for (const auto& [sample, stack, place] : tasks_of(expected.function)) {
      tasks += sample.tasks;
      CHECK(sample.activity == expected.activity);
      CHECK(sample.object == announced.at(expected.function).object);
      CHECK(sample.capacity == expected.capacity);
      CHECK(sample.timed == expected.timed);
      CHECK(place.kind == (sample.object != 0 ? expected.kind : ""));
      CHECK((sample.tid > kOurTidOffset) == (expected.function == "main"));
      for (const Frame& frame : *stack) {
        CAPTURE(frame.function, frame.file);
        CHECK(frame.language == Language::go);
        CHECK(frame.library != frame.function.starts_with("main."));
      }
    }
    REQUIRE(tasks == expected.tasks);
  }

  const runtime::Task waiter = tasks_of("onMutex").front();
  const auto user = std::ranges::find(*waiter.stack, false, &Frame::library);
  CHECK(user[-1].function == "sync.(*Mutex).Lock");
  CHECK(user->function == "main.acquire");
  CHECK(user->offset == user[1].offset);
  CHECK(waiter.place.name == (build == "goroutines" ? "main.mutex" : ""));
  CHECK(tasks_of("onReceive").front().place.name == (build == "goroutines" ? "main.shared" : ""));
  CHECK(std::ranges::any_of(look.tasks, [](const runtime::Task& task) {
    return task.sample.activity == Activity::idle;
  }));
}

}  // namespace conclevel::test
