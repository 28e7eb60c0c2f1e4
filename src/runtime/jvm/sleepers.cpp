#include "src/runtime/jvm/sleepers.h"

#include <utility>

namespace conclevel::runtime::jvm {
namespace {

using Primitive = Purpose::Primitive;
using Where = ThreadStatus::Where;

constexpr size_t kMostStackMemory = 16 << 20;
// Thousands of threads may each wait on an object of their own, and collections may be frequent.
constexpr size_t kFollowsPerLook = 64;
constexpr size_t kMostFollowed = 16384;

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
void explain_native_sleep(Task& task, bool in_vm, const KernelThread& kernel,
                          const Reader::NativeStack& native_stack) {
  static const Names kPausedIn{"SafepointSynchronize::block", "SafepointMechanism::process*",
                               "VMThread::execute", "VMThread::wait_until_executed"};
  const Call call = kernel.wait ? kernel.wait->call : Call::none;
  if (!in_vm && call != Call::futex) {
    const bool io =
        call == Call::poll || call == Call::read || call == Call::write || call == Call::flush;
    if (io) task.sample.activity = Activity::io;
    if (call == Call::sleep) task.sample.activity = Activity::timer;
    return;
  }
  Stack whole = native_stack(kernel);
  if (has_function(whole, kPausedIn)) {
    task.sample.activity = Activity::paused;
  } else if (!task.stack || std::ranges::count(whole, Language::java, &Frame::language) > 0) {
    task.stack = std::make_shared<const Stack>(std::move(whole));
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
  if (followed_.size() > kMostFollowed) followed_.clear();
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

Sleepers::KnownStack& Sleepers::stack_of(Position anchor, const Block& copy) {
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
  sleeper.type = object.type->address;
  followed_[sample.object] = object;
}

// False if a collection got in the way.
bool Sleepers::read_object(Sleeper& sleeper, const ThreadStatus& status, const Purpose& purpose) {
  TaskSample& sample = sleeper.task.sample;
  if (collecting()) {
    heap_held_still();  // the collection may have ended
    if (collecting()) return false;
  }
  const Object object = awaited(sleeper.monitor, status);
  name_object(sleeper, object, purpose);
  if (sample.activity == Activity::lock) sample.owner = owner_of(sleeper, object);
  if (sleeper.monitor == 0 && !object && heap_.readable()) {
    // Java's own classes always name what they park on, so a thread in one of them is waking.
    sleeper.settled = purpose.kind.empty();
    if (purpose.kind.empty() && sample.timed) sample.activity = Activity::timer;
  }
  return heap_held_still();
}

// A thread in a loop is soon back in the same wait, so its state alone does not show that it ran
// while its stack was copied. The collector rewrites stacks, but then no thread runs.
bool Sleepers::has_run(const JavaThread& thread, const ThreadStatus& before, const Block& copy) {
  if (!threads_.status_of(thread).same_wait(before)) return true;
  return !collecting() &&
         !std::ranges::equal(copy.bytes(), stacks_.copy_stack(before.anchor, thread.stack).bytes());
}

Sleeper Sleepers::read(const JavaThread& thread, const KernelThread& kernel,
                       const Reader::NativeStack& native_stack) {
  const ThreadStatus status = threads_.status_of(thread);
  if (status.where == Where::running) return Sleeper::unsettled(Activity::running);
  const Block copy = stacks_.copy_stack(status.anchor, thread.stack);
  auto& [frames, purpose, last] = stack_of(status.anchor, copy);
  Sleeper sleeper{.task = {.sample = {.activity = purpose.activity}, .stack = frames},
                  .settled = true};
  TaskSample& sample = sleeper.task.sample;
  // A monitor's waiters wake on a timer of the VM's, which is no deadline.
  sample.timed = status.entering == 0 && kernel.wait && kernel.wait->timed;

  const bool in_vm = status.where == Where::blocked;
  const bool call_is_over =
      purpose.activity == Activity::io || (purpose.activity == Activity::timer && !sample.timed);
  if (purpose.activity == Activity::idle || (in_vm && status.anchor.sp == 0)) {
    sample.activity = Activity::idle;  // with no Java frame, it is a compiler or some such helper
  } else if (status.entering != 0) {
    sample.activity = Activity::lock;
    sleeper.monitor = status.entering;
  } else if (in_vm && collecting() && (call_is_over || purpose.activity == Activity::unknown)) {
    sample.activity = Activity::paused;
    sample.timed = false;
  } else if (purpose.activity == Activity::unknown) {
    explain_native_sleep(sleeper.task, in_vm, kernel, native_stack);
    sample.timed &= !in_vm;
  } else if (purpose.primitive == Primitive::wait) {
    sleeper.monitor = status.waiting;
  }

  const bool parked = purpose.primitive == Primitive::park && sample.activity != Activity::idle;
  if ((sleeper.monitor != 0 || parked) && !read_object(sleeper, status, purpose)) {
    // Its object cannot be read just now, and is most likely the one last seen from this place.
    if (last.sample.object == 0 || !frames) return Sleeper::unsettled(Activity::paused);
    return {.task = last};
  }
  if (sample.owner == static_cast<TaskId>(thread.tid) || has_run(thread, status, copy)) {
    return Sleeper::unsettled(Activity::running);
  }
  if (sample.object != 0) {
    last = sleeper.task;
    last.sample.owner = 0;
  }
  return sleeper;
}

// Finds a sleeper's object again after a collection. False if the thread has woken meanwhile.
bool Sleepers::follow(const JavaThread& thread, const Sleeper& sleeper) {
  if (sleeper.type == 0 || followed_.contains(sleeper.task.sample.object)) return true;
  const Object object = awaited(sleeper.monitor, threads_.status_of(thread));
  if (!heap_held_still() || !object || object.type->address != sleeper.type) return false;
  identities_.follow(sleeper.task.sample.object, key_of(sleeper, object.address));
  followed_[sleeper.task.sample.object] = object;
  return true;
}

void Sleepers::update(const JavaThread& thread, Sleeper& sleeper) {
  TaskSample& sample = sleeper.task.sample;
  if (sample.object == 0 || collecting()) return;
  if (sample.activity != Activity::lock) {
    if (follows_left_ == 0 || followed_.contains(sample.object)) return;
    --follows_left_;
    follow(thread, sleeper);
    return;
  }
  if (!holders_.contains(sample.object)) {
    if (!follow(thread, sleeper)) return;
    const Pid owner = owner_of(sleeper, followed_[sample.object]);
    if (!heap_held_still()) return;
    holders_[sample.object] = owner;
  }
  const Pid holder = holders_[sample.object];
  sample.owner = holder != thread.tid ? holder : 0;
}

}  // namespace conclevel::runtime::jvm
