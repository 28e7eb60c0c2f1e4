#pragma once

#include <set>

#include "conclevel/model/report.h"
#include "conclevel/runtime/reader.h"

// All that is known of a language runtime, library or server. Each is a folder of src/runtime. It
// only sharpens a verdict: a program that none of them knows is judged by its behaviour.
namespace conclevel::runtime {

// Whole names, in which * stands for any text.
using Names = std::vector<std::string_view>;
bool matches(const Names& names, std::string_view name);

// A kind of wait, known by the code that waits or by the data that it waits on.
struct KnownWait {
  Role role = Role::lock;
  Names functions;          // among the frames inside the user's own innermost one
  Names symbols;            // the name of the object
  std::string_view title;   // replaces the object's name, if not empty
  std::string_view advice;  // replaces the pattern's advice, if not empty
  // There is one such object in a process, whatever words its waiters sleep on.
  bool single = false;
  // Its waiters wake on a timeout to demand it, so sleeps that time out are waits for it.
  bool waits_by_timeout = false;
  // Its sleepers are a scheduler's workers, which wake each other to share work out.
  bool between_workers = false;
  Names modules;  // it is also any wait that code in one of these files makes itself
  Names guesses;  // more symbols, which hold only where the runtime's tasks could not be read
  Names through;  // if not empty, `functions` count only above one of these
  std::optional<Call> call;  // it holds for sleeps in this call alone
};

// Threads that run a runtime's tasks one after another, so that one which sleeps holds up the rest.
struct Scheduler {
  Names task_functions;    // a stack with one of these is inside a task
  Names except_functions;  // unless it has one of these, as on a thread that is meant to block
  std::string_view title;  // "a tokio worker"
  std::string_view advice;
};

// A fixed set of threads for calls that block, whose queue cannot be seen.
struct WorkerPool {
  Names job_functions;  // a stack with one of these is inside a job
  Names idle_functions;
  std::string_view title;  // "libuv's thread pool"
  std::string_view advice;
  Names except_functions;  // a stack with one of these is on no thread of the pool
  // A pool that grows on demand may run a few jobs that never end. So one must be seen to, in
  // these.
  Names finish_functions;
};

struct Runtime {
  std::string_view name;  // as in ProcessSlice::runtimes

  // A process uses it if it has loaded one of these files, or if `detect` says so.
  Names files;
  bool (*detect)(Target& target) = nullptr;
  // It is itself the program, as a database server is, so its frames are the user's own.
  bool application = false;

  // Whether a frame is its own code or a package's, and not the user's. Files need no mention.
  bool (*is_library)(const Frame& frame) = nullptr;
  std::vector<KnownWait> waits;  // the first that matches holds
  std::optional<Scheduler> scheduler;
  std::optional<WorkerPool> pool;
  std::string_view spin_advice;  // how to make it sleep instead of spinning or yielding
  // What cannot be seen of it. For a runtime with a reader, this holds only if no look succeeded.
  std::string_view blind_spot;

  // The thread that a lock's memory names as its holder, in the process's own numbering; 0 if none.
  // `stack` is the waiter's, and may be empty.
  Pid (*owner_of)(Target& target, const OpenWait& wait, const Stack& stack) = nullptr;
  // `target` outlives the reader. Never null: a reader that cannot work says why in its looks.
  std::unique_ptr<Reader> (*open_reader)(Target& target) = nullptr;

  // What a plain futex wait for its mutex expects, if that is not the usual 2.
  std::uint32_t lock_value = 0;
  // Its tasks wait without their threads, so a thread that sleeps has run out of work.
  bool parks_tasks = false;
  // Whether a sample is in code that only one thread of a process can run at a time.
  bool (*runs_alone)(const Stack& stack) = nullptr;
  bool runs_in_parallel = false;  // whatever another of the process's runtimes says
  // Where its tasks pass items to each other, and where it switches between them.
  Names channel_functions;
  Names switch_functions;
  // A task with one of these in its stack is answering a request.
  Names request_functions;
  // Where a task yields for a while before it sleeps for a lock.
  Names lock_functions;
};

// The more specific first, since most are built on a C library's locks.
using Runtimes = std::vector<const Runtime*>;
Runtimes detect_runtimes(Target& target);
// Names from a later conclevel are passed over.
Runtimes runtimes_named(const std::set<std::string>& names);

// Marks the frames that these runtimes know as library code.
void mark_library_frames(const Runtimes& runtimes, Stack& stack);
// Null if none of them knows the wait. `symbol` is the name of its object, and may be empty.
const KnownWait* known_wait(const Runtimes& runtimes, const Stack& stack, std::string_view symbol);
// The same, from the `guesses`.
const KnownWait* guessed_wait(const Runtimes& runtimes, std::string_view symbol);
// 0 if none of them has one.
std::uint32_t lock_value_of(const Runtimes& runtimes);
// The scheduler whose task a stack is in; null if none.
const Scheduler* scheduler_running(const Runtimes& runtimes, const Stack& stack);
bool has_function(const Stack& stack, const Names& functions);

}  // namespace conclevel::runtime
