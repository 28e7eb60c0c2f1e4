// The kernel lists the threads a moment before their memory is read. A thread that it saw asleep
// may have woken since, which is why a sleeper's wait is checked against what memory says now.
#include "src/runtime/cpython/threads.h"

#include <utility>

#include "conclevel/runtime/runtime.h"
#include "src/runtime/cpython/waits.h"

namespace conclevel::runtime::cpython {
namespace {

// For how long a freed object's address may keep its name, or a state go unnoticed.
constexpr double kMemorySeconds = 1;
constexpr size_t kMostVariableNames = 256;

Address gil_holder(const std::map<Address, Gil>& gils, Address gil) {
  const auto found = gils.find(gil);
  return found != gils.end() ? found->second.holder : 0;
}

void set_running(Task& task) {
  task = {{.task = task.sample.task, .tid = task.sample.tid, .activity = Activity::running},
          task.stack};
}

}  // namespace

Threads::Threads(Target& target, const Build& build)
    : objects_(target, build.layout),
      states_(objects_, build.runtime),
      walker_(objects_),
      locks_(objects_),
      stacks_(build.module) {}

void Threads::forget_old(double now) {
  if (now - forgotten_ < kMemorySeconds) return;
  forgotten_ = now;
  objects_.forget_types();
  states_.invalidate();
  variable_names_.clear();
}

Look Threads::look(double now, std::span<const KernelThread> threads,
                   const NativeStack& native_stack) {
  forget_old(now);
  if (!states_.update(threads)) return {.failed = true};
  walker_.begin_look();
  stacks_.begin_look();
  Moment moment;
  for (const Address gil : states_.gils()) moment.gils[gil] = gil_at(objects_, gil).value_or(Gil{});

  Look look;
  std::erase_if(seen_, [&](const auto& entry) { return states_.of(entry.first).empty(); });
  std::vector<std::pair<const KernelThread*, Seen*>> listed;
  for (const KernelThread& thread : threads) {
    if (states_.of(thread.tid).empty()) continue;
    Seen& seen = seen_[thread.tid];
    seen.fresh = !thread.wait || seen.sleep != thread.sleeps;
    if (seen.fresh) read(thread, moment, seen);
    listed.emplace_back(&thread, &seen);
  }
  // What is slow comes last, when the frames have all been read.
  look.tasks.reserve(listed.size());
  for (const auto& [thread, seen] : listed) {
    if (seen->fresh && thread->wait) add_native_call(*thread, native_stack, *seen);
    look.tasks.push_back(task_of(*seen, moment));
    if (seen->walk.empty() || std::exchange(seen->named, true)) continue;
    if (auto name = thread_name(seen->walk)) look.thread_names[thread->tid] = std::move(*name);
  }
  if (states_.lacks_gil()) {
    look.notes.emplace_back(
        "Python's GIL is not where this version keeps it, so waits for it are not named.");
  }
  return look;
}

void Threads::read(const KernelThread& thread, Moment& moment, Seen& seen) {
  seen = {.fresh = true, .named = seen.named};
  seen.task.sample = {.task = static_cast<TaskId>(thread.tid), .tid = thread.tid};
  const bool whole = read_frames(thread, moment, seen);
  seen.task.stack = stacks_.of(seen.walk);
  if (!thread.wait) return explain_running(seen);
  if (whole) seen.sleep = thread.sleeps;
  explain_sleep(thread, moment, seen);
}

// Without a GIL, a thread yields for a lock far more often than it sleeps for it.
void Threads::explain_running(Seen& seen) {
  set_running(seen.task);
  auto lock = locks_.approached_in(seen.walk);
  if (!lock) return;
  seen.task.sample.object = lock->object;
  seen.task.place = place_of(seen, std::move(lock->kind), "");
}

bool Threads::read_frames(const KernelThread& thread, const Moment& moment, Seen& seen) {
  bool whole = true;
  for (const ThreadState& state : states_.of(thread.tid)) {
    seen.state = state;
    const bool moving = !thread.wait || gil_holder(moment.gils, state.gil) == state.address;
    auto walk = walker_.walk(state, moving);
    whole &= walk.has_value();
    if (!walk || walk->empty()) continue;
    seen.walk = std::move(*walk);
    break;
  }
  return whole;
}

void Threads::explain_sleep(const KernelThread& thread, Moment& moment, Seen& seen) {
  const OpenWait& wait = *thread.wait;
  const Address gil = seen.state.gil;
  TaskSample& sample = seen.task.sample;
  sample.timed = wait.timed;
  const bool for_gil = wait.call == Call::futex && is_word_of_gil(gil, wait.object);
  const Gil now = gil_at(objects_, gil).value_or(Gil{});
  const bool has_gil =
      now.holder == seen.state.address || gil_holder(moment.gils, gil) == seen.state.address;
  const bool in_python = for_gil || find_python_wait(thread, seen);
  // Python's own waits let go of the GIL. Whoever has it is asleep only if nothing moves.
  if (has_gil && (in_python || now != moment.gils[gil] || !stands_still(seen))) {
    set_running(seen.task);
    seen.sleep.reset();
  } else if (for_gil) {
    sample.activity = Activity::lock;
    sample.object = gil;
    sample.timed = true;
    seen.task.place = {std::string(kGilName), "", "GIL"};
  } else if (!in_python) {
    sample.activity = activity_of_call(wait);
    if (has_gil && sample.activity == Activity::idle) sample.activity = Activity::io;
    seen.show_native = has_gil || sample.activity == Activity::unknown;
  }
}

bool Threads::stands_still(const Seen& seen) {
  const auto position = [](const PythonFrame& at) { return std::pair(at.address, at.offset); };
  const auto again = walker_.walk(seen.state, false);
  return again && std::ranges::equal(*again, seen.walk, {}, position, position);
}

void Threads::add_native_call(const KernelThread& thread, const NativeStack& native_stack,
                              Seen& seen) {
  const bool maybe_timer =
      seen.task.sample.activity == Activity::io && may_be_in_old_sleep(*thread.wait, seen.walk);
  if (!seen.show_native && !maybe_timer) return;
  const auto merged = stacks_.with_native_call(seen.task.stack, thread, native_stack);
  if (!merged) return seen.sleep.reset();  // another look will do better
  if (seen.show_native) seen.task.stack = merged;
  if (maybe_timer && has_function(*merged, {"select", "_*_select"})) {
    seen.task.sample.activity = Activity::timer;
  }
}

bool Threads::find_python_wait(const KernelThread& thread, Seen& seen) {
  TaskSample& sample = seen.task.sample;
  if (const auto wait = library_wait(seen.walk, *thread.wait)) {
    sample.activity = wait->activity;
    if (wait->object == 0) return true;
    const Address object = objects_.out_of_cell(wait->object);
    std::string kind = objects_.type_of(object);
    if (kind.empty()) return true;
    sample.object = object;
    seen.task.place = place_of(seen, std::move(kind), wait->name);
    return true;
  }
  auto wait = locks_.awaited_by(thread, seen.state);
  if (!wait) return false;
  sample.activity = wait->activity;
  sample.object = wait->object;
  seen.owner_field = wait->owner_field;
  if (wait->object != 0) seen.task.place = place_of(seen, std::move(wait->kind), "");
  return true;
}

// Up to 3.10, time.sleep calls select.
bool Threads::may_be_in_old_sleep(const OpenWait& wait, const Walk& walk) {
  if (objects_.layout().minor > 10 || wait.call != Call::poll || walk.empty()) return false;
  Code& code = *walk.front().code;
  if (!code.names_sleep) {
    code.names_sleep = objects_.tuple_has(code.head.names, "sleep") &&
                       !objects_.tuple_has(code.head.names, "select");
  }
  return *code.names_sleep;
}

Place Threads::place_of(const Seen& seen, std::string kind, std::string_view name) {
  Place place{std::string(name), "heap", std::move(kind)};
  const TaskSample& sample = seen.task.sample;
  // Futures and threads come and go, and another soon has the address.
  const bool lasting = sample.activity != Activity::condition && sample.activity != Activity::join;
  if (!name.empty() || !lasting) return place;
  if (const auto known = variable_names_.find(sample.object); known != variable_names_.end()) {
    place.name = known->second;
  } else if (variable_names_.size() < kMostVariableNames) {
    place.name = variable_names_[sample.object] = variable_name(objects_, seen.walk, sample.object);
  }
  return place;
}

std::optional<std::string> Threads::thread_name(const Walk& walk) {
  const PythonFrame& first = walk.back();
  if (first.code->module != "threading" || first.code->short_name() != "_bootstrap") {
    return std::nullopt;
  }
  return objects_.text(objects_.attribute(first.self, "_name"));
}

// A lock's holder changes while a waiter sleeps on, so it is not kept with the rest.
Task Threads::task_of(const Seen& seen, Moment& moment) {
  Task task = seen.task;
  if (task.sample.activity != Activity::lock) return task;
  const auto [known, first] = moment.holders.try_emplace(task.sample.object);
  if (first) known->second = holder_of(seen, moment);
  const Pid holder = known->second;
  task.sample.owner = holder;
  // It has just got the lock. If it truly waits for itself, the next look finds it still asleep.
  if (holder == task.sample.tid && seen.fresh) set_running(task);
  return task;
}

Pid Threads::holder_of(const Seen& waiter, Moment& moment) {
  const Address lock = waiter.task.sample.object;
  if (lock == waiter.state.gil) return states_.thread_of_state(gil_holder(moment.gils, lock));
  if (waiter.owner_field != 0) return states_.thread_of_pthread(objects_.word(waiter.owner_field));
  if (!moment.entered) {
    moment.entered.emplace();
    for (auto& [tid, seen] : seen_) {
      if (!seen.entered) seen.entered = locks_.entered_in(seen.walk);
      for (const Address object : *seen.entered) moment.entered->emplace(object, tid);
    }
  }
  // Two threads inside it were read on either side of a hand-over, or one has released it by hand.
  Pid holder = 0;
  for (auto [at, end] = moment.entered->equal_range(lock); at != end; ++at) {
    if (at->second == holder || locks_.lent_to_condition(seen_[at->second].walk, lock)) continue;
    if (holder != 0) return 0;
    holder = at->second;
  }
  return holder;
}

}  // namespace conclevel::runtime::cpython
