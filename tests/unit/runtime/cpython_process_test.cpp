// The CPython reader on a real interpreter: Debian's, or the one that TEST_PYTHON names. /proc
// stands in for the tracer's listing of threads, so this needs no privileges.
#include <sys/syscall.h>

#include <fstream>
#include <sstream>

#include "conclevel/runtime/runtime.h"
#include "src/capture/image_target.h"
#include "tests/support/catch.h"
#include "tests/support/child.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

Argv python_command(const std::string& scene) {
  const char* chosen = std::getenv("TEST_PYTHON");
  // A free-threaded build has a GIL only if it is asked to.
  return {"env", scene == "gil" ? "PYTHON_GIL=1" : "PYTHON_GIL=",
          chosen != nullptr ? chosen : "/usr/bin/python3", source("tests/subjects/waits.py"),
          scene};
}

OpenWait python_wait(long number, const std::array<Address, 8>& arguments) {
  switch (number) {
    case SYS_futex:
      return {.call = Call::futex, .object = arguments[0], .timed = arguments[3] != 0};
    case SYS_clock_nanosleep:
      return {.call = Call::sleep};
    case SYS_recvfrom:
      return {.call = Call::read, .object = arguments[0]};
#if defined(__x86_64__)
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
      return {.call = Call::poll, .object = arguments[0]};
#if defined(__x86_64__)
    case SYS_select:
#endif
    case SYS_pselect6:
      return {.call = Call::poll};
    default:
      return {.call = Call::other};
  }
}

class PythonProcess {
 public:
  explicit PythonProcess(const std::string& scene) : child_(python_command(scene)) {
    child_.await("ready");
    image_.emplace(child_.pid(), Image::Options{});
    target_.emplace(*image_);
    runtimes = runtime::detect_runtimes(*target_);
    REQUIRE(runtimes.front()->name == "cpython");
    reader_ = runtimes.front()->open_reader(*target_);
    look();  // the first only finds the interpreter
  }

  void look() {
    std::vector<runtime::KernelThread> threads;
    std::istringstream lines(child_.out());
    for (std::string word, name; lines >> word;) {
      if (word != "thread") continue;
      runtime::KernelThread& thread = threads.emplace_back();
      lines >> name >> thread.tid >> thread.registers.thread_pointer;
      tids[name] = thread.tid;
      describe_sleep(thread);
    }
    const auto unwind = [&](const runtime::KernelThread& thread) {
      std::vector<std::uint8_t> copy(32 << 10);
      copy.resize(image_->read(stack_pointer(thread.registers), copy));
      return image_->unwind(thread.registers, copy);
    };
    last = reader_->look(now_ += 0.02, threads, unwind);
    names.merge(last.thread_names);
  }

  // Looks until every thread has stayed in one sleep over several looks.
  void settle(size_t threads) {
    int still = 0;
    REQUIRE(eventually([&] {
      const auto before = sleeps_;
      look();
      still = sleeps_ == before && sleeps_.size() == threads ? still + 1 : 0;
      return still == 4;
    }));
  }

  const runtime::Task& task(const std::string& name) const {
    const auto found = std::ranges::find(last.tasks, tids.at(name),
                                         [](const runtime::Task& one) { return one.sample.tid; });
    REQUIRE(found != last.tasks.end());
    return *found;
  }

  runtime::Runtimes runtimes;
  runtime::Look last;
  std::map<std::string, Pid> tids{{"", 0}};
  std::map<Pid, std::string> names;

 private:
  void describe_sleep(runtime::KernelThread& thread) {
    const std::string folder = "/proc/" + child_.id() + "/task/" + std::to_string(thread.tid);
    std::ifstream status(folder + "/status");
    for (std::string word; status >> word;) {
      if (word == "voluntary_ctxt_switches:") status >> thread.sleeps;
    }
    sleeps_.erase(thread.tid);
    std::ifstream call(folder + "/syscall");
    long number = 0;
    std::array<Address, 8> values{};  // six arguments, sp and ip
    call >> number >> std::hex;
    for (Address& value : values) call >> value;
    if (!call) return;
    sleeps_[thread.tid] = thread.sleeps;
    thread.wait = python_wait(number, values);
    thread.registers.general[kHostArch == Arch::arm64 ? 31 : 7] = values[6];
    thread.registers.ip = values[7];
  }

  Child child_;
  std::optional<Image> image_;
  std::optional<ImageTarget> target_;
  std::unique_ptr<runtime::Reader> reader_;
  std::map<Pid, Count> sleeps_;
  double now_ = 0;
};

// The text of the line that a task's own frame is at, without its indentation.
std::string python_line(const runtime::Task& task) {
  REQUIRE(task.stack);
  const Frame& frame = *own_frame(*task.stack);
  CHECK(frame.language == Language::python);
  std::ifstream file(frame.file);
  std::string line;
  for (int number = 0; number < frame.line; ++number) std::getline(file, line);
  return line.erase(0, line.find_first_not_of(' '));
}

}  // namespace

TEST_CASE("each wait of a Python thread has its kind, object, holder and line", "[cpython]") {
  using enum Activity;
  struct Expected {
    std::string thread;
    Activity activity;
    std::string line, kind, name, holder;
  };
  const std::vector<Expected> table{
      {"lock", lock, "with cache_lock:", "threading.Lock", "cache_lock", "holder"},
      {"timed_lock", lock, "cache_lock.acquire(timeout=LONG)", "threading.Lock", "cache_lock",
       "holder"},
      {"unowned_lock", lock, "bare_lock.acquire()", "threading.Lock", "bare_lock"},
      {"itself", lock, "own_lock.acquire()", "threading.Lock", "own_lock", "itself"},
      {"behind_lender", lock, "shared_lock.acquire()", "threading.Lock", "shared_lock"},
      {"rlock", lock, "with self.guard:", "threading.RLock", "Cart.guard", "keeper"},
      {"rlock_of_dict", lock, "with self.guard:", "threading.RLock", "Cart.guard", "dict_keeper"},
      {"log_waiter", lock, "log.warning(\"%s\", never)", "threading.RLock",
       "StuckHandler.lock in logging", "log_holder"},
      {"semaphore", permit, "with permits:", "BoundedSemaphore", "permits"},
      {"receiver", receive, "orders.get()", "Queue", "orders"},
      {"simple_receiver", receive, "simple.get()", "SimpleQueue", "simple"},
      {"sender", send, "full.put(2)", "Queue", "full"},
      {"lender", condition, "condition.wait()", "Condition"},
      {"größe_数", condition, "never.wait()", "Event"},
      {"future", condition, "concurrent.futures.Future().result()", "Future"},
      {"deep", condition, "return deep(depth - 1) if depth else never.wait()", "Event"},
      {"barrier", join, "threading.Barrier(2).wait()", "Barrier"},
      {"joiner", join, "start(lambda: sleeper.join(), \"joiner\")", "Thread"},
      {"holder", timer, "time.sleep(LONG)"},
      {"blocked_loop", timer, "time.sleep(LONG)"},
      {"reader", io, "near.recv(1)"},
      {"selecting", io, "select.select([far], [], [])"},
      {"loop", idle, "asyncio.run(asyncio.sleep(LONG))"},
      {"native_mutex", unknown, "ctypes.CDLL(None).pthread_mutex_lock(mutex)"},
  };
  PythonProcess python("");
  python.settle(table.size() + 5);
  CHECK(python.last.notes.empty());
  for (const Expected& expected : table) {
    INFO(expected.thread);
    const runtime::Task& task = python.task(expected.thread);
    CHECK(task.sample.activity == expected.activity);
    CHECK(python_line(task) == expected.line);
    CHECK(task.place.kind == expected.kind);
    CHECK(task.place.name == expected.name);
    CHECK((task.sample.object != 0) == !expected.kind.empty());
    CHECK(task.sample.owner == static_cast<TaskId>(python.tids.at(expected.holder)));
    CHECK(task.sample.timed == (expected.thread == "timed_lock"));
    CHECK(python.names[task.sample.tid] == expected.thread);
  }
  CHECK(python.task("worker").sample.activity == idle);
  CHECK(python.task("lock").sample.object == python.task("timed_lock").sample.object);
  CHECK(own_frame(*python.task("größe_数").stack)->function == "größe_数");

  const auto stack = [&](const char* thread) { return *python.task(thread).stack; };
  CHECK(runtime::has_function(stack("native_mutex"), {"*pthread_mutex_lock"}));
  CHECK(runtime::scheduler_running(python.runtimes, stack("blocked_loop")) != nullptr);
  CHECK(runtime::scheduler_running(python.runtimes, stack("loop")) == nullptr);
  const auto* known = runtime::known_wait(python.runtimes, stack("log_waiter"),
                                          python.task("log_waiter").place.name);
  REQUIRE(known != nullptr);
  CHECK(contains(std::string(known->advice), "QueueHandler"));
  CHECK(runtime::known_wait(python.runtimes, stack("lock"), "cache_lock") == nullptr);
}

TEST_CASE("a thread that sleeps with the GIL is named, with its native call", "[cpython]") {
  PythonProcess python("gil");
  REQUIRE(eventually([&] {
    python.look();
    return python.task("wanting").sample.owner != 0 &&
           python.task("main").sample.activity == Activity::timer &&
           python.task("main").stack->front().language == Language::native;
  }));
  const runtime::Task& waiter = python.task("wanting");
  CHECK(waiter.sample.activity == Activity::lock);
  CHECK(waiter.sample.owner == static_cast<TaskId>(python.tids.at("main")));
  CHECK(waiter.sample.timed);
  CHECK(waiter.place.name == "the GIL");
  CHECK(python_line(waiter) == "time.sleep(0.001)");
  CHECK(python_line(python.task("main")) == "ctypes.PyDLL(None).sleep(LONG)");
  CHECK(runtime::has_function(*python.task("main").stack, {"*sleep"}));
}

TEST_CASE("frames that change as they are read give only stacks that can exist", "[cpython]") {
  const std::multimap<std::string, std::string> callers{
      {"churn", "<module>"}, {"left", "churn"},  {"left_leaf", "left"},
      {"<genexpr>", "left"}, {"right", "churn"}, {"left_item", "<genexpr>"},
      {"right", "right"}};
  const auto name = [](const Frame& at) { return at.function.substr(at.function.rfind('.') + 1); };
  constexpr int kLooks = 1000;
  PythonProcess python("churn");
  int read = 0;
  int impossible = 0;
  std::string examples;
  for (int look = 0; look < kLooks; ++look) {
    python.look();
    const auto& stack = python.task("main").stack;
    if (!stack) continue;
    ++read;
    bool possible = name(stack->back()) == "<module>";
    for (size_t depth = 0; depth + 1 < stack->size(); ++depth) {
      const auto [first, last] = callers.equal_range(name((*stack)[depth]));
      possible &= std::any_of(
          first, last, [&](const auto& call) { return call.second == name((*stack)[depth + 1]); });
    }
    if (possible) continue;
    ++impossible;
    for (const Frame& frame : *stack) examples += name(frame) + " ";
    examples += "; ";
  }
  INFO(examples);
  CHECK(read > kLooks / 2);
  // Two readings can be torn in the same way, which no reader that lets the thread run can tell.
  CHECK(impossible <= kLooks / 100);
}

}  // namespace conclevel::test
