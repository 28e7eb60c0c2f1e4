#include <algorithm>

#include "src/runtime/cpython/threads.h"
#include "src/runtime/cpython/waits.h"
#include "src/runtime/runtimes.h"

namespace conclevel::runtime {
namespace {

// Reads threads once it has found the interpreter. A program that is traced from its start has none
// at first, so a failure is tried again, ever more seldom, and told only if it lasts.
class CpythonReader final : public Reader {
 public:
  explicit CpythonReader(Target& target) : target_(target) {}

  Look look(double now, std::span<const KernelThread> threads,
            const NativeStack& native_stack) override {
    if (threads_) return threads_->look(now, threads, native_stack);
    // Even a search that succeeds takes so long that the threads have moved on.
    Look none{.failed = true};
    if (now < next_try_) return none;
    const cpython::Discovery found = cpython::discover(target_);
    if (found.build) threads_.emplace(target_, *found.build);
    pause_ *= 2;
    next_try_ = now + pause_;
    if (!threads_ && pause_ > kPatience) none.notes.push_back(found.problem);
    return none;
  }

 private:
  static constexpr double kPatience = 0.3;

  Target& target_;
  std::optional<cpython::Threads> threads_;
  double next_try_ = 0;
  double pause_ = 0.025;
};

KnownWait python_pool(std::string_view name, std::string_view advice) {
  return {.role = Role::pool, .symbols = {name}, .advice = advice};
}

std::vector<KnownWait> python_waits() {
  return {
      // The GIL is a flag under a mutex and a condition variable. A thread that wants it waits 5
      // ms, the switch interval, and only then asks the holder to let go.
      {.functions = {"take_gil", "drop_gil", "PyEval_RestoreThread", "PyEval_SaveThread"},
       .symbols = {cpython::kGilName},
       .title = cpython::kGilName,
       .advice = "Only one thread runs Python at a time. Move the computing to another process, or "
                 "to code that releases the GIL. A lower sys.setswitchinterval() shortens each "
                 "stall.",
       .single = true,
       .waits_by_timeout = true,
       // Up to 3.11 it is part of this, and later of the main interpreter's state, which is too.
       .guesses = {"_PyRuntime*"}},
      {.symbols = {"* in logging"},
       .advice =
           "A logging handler holds its lock while it formats and writes each record. Put a "
           "QueueHandler in front of a slow one, with a QueueListener to write, or log less."},
      python_pool(cpython::kSqlalchemyPool,
                  "Give connections back sooner: close each Session before slow work that needs no "
                  "database. If the database has room, raise pool_size or max_overflow in "
                  "create_engine()."),
      python_pool(cpython::kUrllib3Pool,
                  "The pool blocks when its connections to a host are all in use. Raise its "
                  "maxsize (pool_maxsize in a requests HTTPAdapter), and read or close each "
                  "streamed response soon."),
      python_pool(cpython::kPsycopgPool,
                  "Give connections back sooner: leave `with pool.connection()` before slow work "
                  "that needs no database. If the database has room, raise the pool's max_size."),
      python_pool(cpython::kRedisPool,
                  "Raise the BlockingConnectionPool's max_connections, and give blocking commands "
                  "and subscriptions a pool of their own."),
  };
}

// Extension modules often release the GIL for their work. In recordings of earlier releases, only
// its file's name shows that a build is free-threaded.
bool needs_gil(const Stack& stack) {
  const auto caller = std::ranges::find_if(
      stack, [](const Frame& frame) { return !frame.module.starts_with("libc."); });
  return caller != stack.end() && matches({"libpython*", "python*"}, caller->module) &&
         !matches({"*python3.*t", "libpython3.*t.so*"}, caller->module);
}

}  // namespace

Runtime cpython_runtime() {
  return {.name = "cpython",
          .files = {"libpython*", "python3*", "python"},
          .detect = [](Target& target) { return program_defines(target, "_PyRuntime"); },
          // The standard library's own extension modules.
          .is_library =
              [](const Frame& frame) {
                return matches({"*.cpython-3*.so"}, frame.module) &&
                       matches({"*Modules/*"}, frame.file);
              },
          .waits = python_waits(),
          // Before 3.11 a function's name has no class.
          .scheduler =
              Scheduler{.task_functions = {"asyncio.events.Handle._run", "asyncio.events._run"},
                        .title = "the asyncio event loop",
                        .advice = "No other task of the loop runs during this call. Await an "
                                  "asynchronous form of it, or move it to a thread with "
                                  "asyncio.to_thread()."},
          .blind_spot =
              "Python's frames could not be read, so its locks cannot be told from its queues "
              "and events.",
          .open_reader = [](Target& target) -> std::unique_ptr<Reader> {
            return std::make_unique<CpythonReader>(target);
          },
          .runs_alone = needs_gil,
          .lock_functions = {"_PyMutex_LockTimed"}};
}

// It is always found beside cpython_runtime().
Runtime free_threaded_cpython_runtime() {
  return {.name = "cpython-free-threaded",
          .files = {"libpython3.*t.so*", "python3.*t"},
          .detect = [](Target& target) { return program_defines(target, "_Py_DecRefShared"); },
          .runs_in_parallel = true};
}

}  // namespace conclevel::runtime
