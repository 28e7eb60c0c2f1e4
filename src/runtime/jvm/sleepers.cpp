#include "src/runtime/jvm/sleepers.h"

#include <utility>

namespace conclevel::runtime::jvm {
namespace {

using Primitive = Purpose::Primitive;
using Where = ThreadStatus::Where;

constexpr size_t kMostStackMemory = 16 << 20;
// Thousands of threads may each wait on an object of their own, and collections may be frequent.
constexpr size_t kFollowsPerLook = 64;

// A monitor's lock and its wait() are different things to wait for, so they get different numbers.
Address key_of(const Sleeper& sleeper, Address address) {
  return sleeper.monitor != 0 && sleeper.task.sample.activity != Activity::lock ? address + 4
                                                                                : address;
}

bool is_lock_class(std::string_view name) {
  return name.starts_with("java.util.concurrent.locks.Reentrant") ||
         name == "java.util.concurrent.locks.StampedLock";
}

// A thread that sleeps in the VM or in native code, and not in one of Java's ways to wait.
void explain_native_sleep(Task& task, const ThreadStatus& status, const KernelThread& kernel,
                          bool collecting, const Reader::NativeStack& native_stack) {
  static const Names kPausedIn{"SafepointSynchronize::block", "SafepointMechanism::process*",
                               "VMThread::execute", "VMThread::wait_until_executed"};
  const Call call = kernel.wait ? kernel.wait->call : Call::none;
  if (status.where == Where::blocked && collecting) {
    task.sample.activity = Activity::paused;
  } else if (status.where == Where::native_code && call != Call::futex) {
    task.sample.activity =
        call == Call::sleep ? Activity::timer
        : call == Call::poll || call == Call::read || call == Call::write || call == Call::flush
            ? Activity::io
            : Activity::unknown;
  } else {
    Stack whole = native_stack(kernel);
    if (has_function(whole, kPausedIn)) {
      task.sample.activity = Activity::paused;
    } else if (!task.stack || std::ranges::count(whole, Language::java, &Frame::language) > 0) {
      task.stack = std::make_shared<const Stack>(std::move(whole));
    }
  }
}

}  // namespace

Sleepers::Sleepers(VmStructs& vm, Metadata& metadata, Heap& heap, JavaStacks& stacks,
                   JavaThreads& threads)
    : metadata_(metadata),
      heap_(heap),
      stacks_(stacks),
      threads_(threads),
      owners_(vm, heap, threads) {}

void Sleepers::begin_look() {
  heap_held_still();
  owners_.begin_look();
  holders_.clear();
  follows_left_ = kFollowsPerLook;
}

bool Sleepers::heap_held_still() {
  const Heap::Collector before = std::exchange(collector_, heap_.collector());
  if (before == collector_) return !collector_.active;
  metadata_.doubt();
  identities_.collected();
  owners_.begin_look();
  followed_.clear();
  return false;
}

const Sleepers::KnownStack& Sleepers::stack_of(Position anchor, const Block& copy) {
  if (known_bytes_ > kMostStackMemory) {
    known_stacks_.clear();
    known_bytes_ = 0;
  }
  const auto [known, added] = known_stacks_.try_emplace(stacks_.walk(anchor, copy));
  if (added && !known->first.empty()) {
    Stack frames;
    for (const SharedStack& piece : known->first)
      frames.insert(frames.end(), piece->begin(), piece->end());
    for (const Frame& frame : frames)
      known_bytes_ += sizeof frame + frame.function.size() + frame.file.size();
    known->second.purpose = purpose_of(frames);
    known->second.frames = std::make_shared<const Stack>(std::move(frames));
  }
  return known->second;
}

Object Sleepers::awaited(Address monitor, const ThreadStatus& status) {
  return monitor != 0 ? owners_.object_of(monitor)
                      : heap_.reference(threads_.running_object(status), "parkBlocker");
}

Pid Sleepers::owner_of(const Sleeper& sleeper, const Object& object) {
  return sleeper.monitor != 0 ? owners_.of_monitor(sleeper.monitor) : owners_.of_lock(object);
}

void Sleepers::name_object(Sleeper& sleeper, const Object& object, const Purpose& purpose) {
  TaskSample& sample = sleeper.task.sample;
  Place& place = sleeper.task.place;
  place.region = "Java heap";
  // A lock is numbered by the memory that its takers write to, which timer samples show as well.
  const bool entering = sleeper.monitor != 0 && sample.activity == Activity::lock;
  const Address word = entering ? owners_.owner_word(sleeper.monitor)
                       : object ? object.address
                                : sleeper.monitor;
  if (!object) {
    sample.object = word;
    place.kind = sleeper.monitor != 0 ? "Java monitor" : purpose.kind;
    return;
  }
  const std::string_view name = simple_name(object.type->name);
  const auto mirrored = heap_.mirrored_class(object);
  if (sleeper.monitor != 0) {
    place.kind = mirrored ? std::string(simple_name(mirrored->name)) + ".class" : std::string(name);
    if (sample.activity != Activity::join) place.kind += " monitor";
  } else {
    // The stack does not show a lock that is taken again after a condition's wait, nor one that a
    // program has built on AbstractQueuedSynchronizer.
    if (is_lock_class(object.type->name) || owners_.of_lock(object) != 0) {
      sample.activity = Activity::lock;
    }
    sample.fair = name.ends_with("$FairSync");
    place.kind = sample.activity != Activity::lock && !purpose.kind.empty() ? purpose.kind
                 : name.ends_with("$ConditionObject")                       ? "Condition"
                                                      : std::string(name.substr(0, name.find('$')));
  }
  const Address type = (mirrored ? mirrored : object.type)->address;
  sample.object = identities_.identify(key_of(sleeper, object.address), key_of(sleeper, type),
                                       purpose.site, word);
  followed_.insert(sample.object);
}

Sleeper Sleepers::read(const JavaThread& thread, const KernelThread& kernel,
                       const Reader::NativeStack& native_stack) {
  const Sleeper running{.task = {.sample = {.activity = Activity::running}}};
  const ThreadStatus status = threads_.status_of(thread);
  if (status.where == Where::running) return running;
  const Block copy = stacks_.copy_stack(status.anchor, thread.stack);
  const KnownStack& stack = stack_of(status.anchor, copy);
  const Purpose purpose = stack.purpose;
  Sleeper sleeper{.task = {.sample = {.activity = purpose.activity}, .stack = stack.frames},
                  .settled = true};
  TaskSample& sample = sleeper.task.sample;
  // A monitor's waiters wake on a timer of the VM's, which is no deadline.
  sample.timed = status.entering == 0 && kernel.wait && kernel.wait->timed;

  if (status.anchor.sp == 0 && status.where == Where::blocked) {
    sample.activity = Activity::idle;  // a compiler, or another helper that runs no Java code
  } else if (status.entering != 0 && sample.activity != Activity::idle) {
    sample.activity = Activity::lock;
    sleeper.monitor = status.entering;
  } else if (collecting() && status.where == Where::blocked &&
             (sample.activity == Activity::io ||
              (sample.activity == Activity::timer && !sample.timed))) {
    sample.activity = Activity::paused;  // its call is over, and it may not return to Java yet
  } else if (sample.activity == Activity::unknown) {
    explain_native_sleep(sleeper.task, status, kernel, collecting(), native_stack);
    sample.timed &= status.where == Where::native_code;
  } else if (purpose.primitive == Primitive::wait && sample.activity != Activity::idle) {
    sleeper.monitor = status.waiting;
  }

  const bool parked = purpose.primitive == Primitive::park && sample.activity != Activity::idle;
  if (sleeper.monitor != 0 || parked) {
    const Object object = collecting() ? Object{} : awaited(sleeper.monitor, status);
    name_object(sleeper, object, purpose);
    if (sample.activity == Activity::lock) sample.owner = owner_of(sleeper, object);
    if (!heap_held_still()) {
      return {.task = {.sample = {.activity = Activity::paused}, .stack = sleeper.task.stack}};
    }
    if (parked && !object && heap_.readable()) {
      // Java's own locks always name what they park on, so this one is waking.
      if (!purpose.kind.empty()) sleeper.settled = false;
      if (purpose.kind.empty() && sample.timed) sample.activity = Activity::timer;
    }
  }
  // A thread in a loop is soon back in the same wait, so its state alone does not show that it ran
  // while its stack was copied. The collector rewrites stacks, but then no thread runs.
  const bool woke =
      !threads_.status_of(thread).same_wait(status) ||
      sample.owner == static_cast<TaskId>(thread.tid) ||
      (!collecting() &&
       !std::ranges::equal(copy.bytes(), stacks_.copy_stack(status.anchor, thread.stack).bytes()));
  return woke ? running : sleeper;
}

void Sleepers::update(const JavaThread& thread, Sleeper& sleeper) {
  TaskSample& sample = sleeper.task.sample;
  const bool lock = sample.activity == Activity::lock;
  if (sample.object == 0 || collecting()) return;
  if (lock ? !holders_.contains(sample.object)
           : follows_left_ > 0 && !followed_.contains(sample.object)) {
    follows_left_ -= lock ? 0 : 1;
    const Object object = awaited(
        sleeper.monitor, sleeper.monitor != 0 ? ThreadStatus{} : threads_.status_of(thread));
    const Pid owner = lock ? owner_of(sleeper, object) : 0;
    if (!heap_held_still()) return;
    if (object) identities_.follow(sample.object, key_of(sleeper, object.address));
    followed_.insert(sample.object);
    holders_[sample.object] = owner;
  }
  if (lock) sample.owner = holders_[sample.object] != thread.tid ? holders_[sample.object] : 0;
}

}  // namespace conclevel::runtime::jvm
