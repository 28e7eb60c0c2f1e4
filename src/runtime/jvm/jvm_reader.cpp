#include "src/runtime/jvm/jvm_reader.h"

#include <fmt/format.h>

#include <utility>

#include "src/runtime/jvm/pauses.h"
#include "src/runtime/jvm/sleepers.h"

namespace conclevel::runtime::jvm {
namespace {

constexpr int kOldestVersion = 11;
constexpr int kNewestVersion = 25;
// A VM that has just been loaded takes a moment to set up its tables.
constexpr int kMostTableReads = 8;
constexpr int kMostNameReads = 3;

// A VM that has started, and whose tables have all that is needed.
class RunningVm {
 public:
  explicit RunningVm(VmStructs& vm)
      : metadata_(vm),
        heap_(vm, metadata_),
        stacks_(vm, metadata_),
        threads_(vm, heap_, stacks_),
        sleepers_(vm, metadata_, heap_, stacks_, threads_),
        pauses_(vm) {}

  Look look(double now, std::span<const KernelThread> threads,
            const Reader::NativeStack& native_stack);
  GeneratedCode& code() { return stacks_; }

 private:
  struct Watched {
    Address address = 0;
    Count look = 0;  // the last that saw it
    Count sleeps = 0;
    bool kernel_timer = false;
    double since = 0;  // when its wait had begun at the latest
    int name_reads = 0;
    Sleeper sleeper;
  };

  void read_sleep(const JavaThread& thread, const KernelThread& kernel, double now,
                  const Reader::NativeStack& native_stack);
  void read_name(const JavaThread& thread, Look& look);

  Metadata metadata_;
  Heap heap_;
  JavaStacks stacks_;
  JavaThreads threads_;
  Sleepers sleepers_;
  Pauses pauses_;
  Count looks_ = 0;
  std::unordered_map<Pid, Watched> watched_;
};

Look RunningVm::look(double now, std::span<const KernelThread> threads,
                     const Reader::NativeStack& native_stack) {
  ++looks_;
  stacks_.doubt();
  threads_.refresh(threads);
  if (threads_.all().empty()) return {.failed = true};
  sleepers_.begin_look();
  Look look{.paused = pauses_.since_last(now, sleepers_.collecting())};
  if (!heap_.readable()) {
    look.notes.emplace_back(
        "Java's objects cannot be read under ZGC, so locks are known by the code that waits and "
        "not "
        "by their class, and a deadlock may read as stuck or idle.");
  }

  // Those that have slept on come first, since they tell where objects have moved to.
  std::vector<std::pair<const JavaThread*, const KernelThread*>> moved;
  for (const KernelThread& kernel : threads) {
    const JavaThread* thread = threads_.find(kernel.tid);
    if (thread == nullptr) continue;
    Watched& watched = watched_[kernel.tid];
    if (watched.address != thread->address) watched = {.address = thread->address};
    watched.look = looks_;
    if (!kernel.wait) {
      watched.sleeper = Sleeper::unsettled(Activity::running);
    } else if (watched.sleeper.settled && watched.sleeps == kernel.sleeps) {
      sleepers_.update(*thread, watched.sleeper);
    } else {
      moved.emplace_back(thread, &kernel);
    }
  }
  for (const auto& [thread, kernel] : moved) read_sleep(*thread, *kernel, now, native_stack);

  std::erase_if(watched_, [&](const auto& entry) { return entry.second.look != looks_; });
  look.tasks.reserve(watched_.size());
  for (const KernelThread& kernel : threads) {
    const auto watched = watched_.find(kernel.tid);
    if (watched == watched_.end()) continue;
    TaskSample& sample = look.tasks.emplace_back(watched->second.sleeper.task).sample;
    sample.task = sample.tid = kernel.tid;
    if (sample.activity == Activity::lock) sample.age = now - watched->second.since;
    if (watched->second.name_reads < kMostNameReads) read_name(*threads_.find(kernel.tid), look);
  }
  return look;
}

void RunningVm::read_sleep(const JavaThread& thread, const KernelThread& kernel, double now,
                           const Reader::NativeStack& native_stack) {
  Watched& watched = watched_[kernel.tid];
  const OpenWait wait = kernel.wait.value_or(OpenWait{});
  const Sleeper before =
      std::exchange(watched.sleeper, sleepers_.read(thread, kernel, native_stack));
  const Task& task = watched.sleeper.task;
  // Up to JDK 23 one of a monitor's waiters wakes to look again, at last once a second. The kernel
  // sees a new sleep each time, though the wait goes on.
  const bool looked_again =
      watched.kernel_timer && wait.timed && kernel.sleeps == watched.sleeps + 1 &&
      before.monitor != 0 && before.monitor == watched.sleeper.monitor && task.sample.owner != 0 &&
      before.task.sample.owner == task.sample.owner && before.task.stack == task.stack;
  if (!looked_again) watched.since = now - wait.age;
  watched.sleeps = kernel.sleeps;
  watched.kernel_timer = wait.timed;
}

void RunningVm::read_name(const JavaThread& thread, Look& look) {
  if (sleepers_.collecting()) return;
  const Object object = threads_.own_object(thread);
  std::string name = heap_.text(heap_.reference(object, "name"));
  if (!sleepers_.heap_held_still()) return;
  int& reads = watched_[thread.tid].name_reads;
  reads = name.empty() ? reads + 1 : kMostNameReads;
  if (name.empty()) return;
  look.thread_names[thread.tid] = std::move(name);
  if (object.type->name == "jdk.internal.misc.CarrierThread") {
    look.tasks_hidden = true;
    look.notes.emplace_back(
        "This program uses virtual threads. One that waits leaves its carrier thread and is out of "
        "sight, so waits between virtual threads are missing from this report.");
  }
}

class JvmReader final : public Reader, GeneratedCode {
 public:
  explicit JvmReader(Target& target) : target_(target) { open(); }

  Look look(double now, std::span<const KernelThread> threads,
            const NativeStack& native_stack) override {
    open();
    if (vm_) return vm_->look(now, threads, native_stack);
    Look look{.failed = true};
    if (!refusal_.empty()) look.notes.push_back(refusal_);
    return look;
  }

  GeneratedCode* generated_code() override { return this; }
  Stack frames_at(Address instruction) override {
    return vm_ ? vm_->code().frames_at(instruction) : Stack();
  }
  bool step(Registers& registers, bool after_call, const StackCopy& stack, Stack& frames) override {
    return vm_ && vm_->code().step(registers, after_call, stack, frames);
  }

 private:
  void open() {
    if (vm_ || !refusal_.empty()) return;
    if (!structs_) structs_ = VmStructs::read(target_);
    if (!structs_) {
      if (++table_reads_ == kMostTableReads) refuse("it does not describe itself as HotSpot does");
      return;
    }
    if (!JavaThreads::started(*structs_)) return;
    const int version = structs_->version();
    if (version < kOldestVersion || version > kNewestVersion) {
      return refuse(fmt::format("its version is {}, and this conclevel knows HotSpot {} to {}",
                                version, kOldestVersion, kNewestVersion));
    }
    vm_ = std::make_unique<RunningVm>(*structs_);
    if (!structs_->missing().empty()) refuse("its tables lack " + structs_->missing());
    structs_.reset();
  }

  void refuse(const std::string& reason) {
    vm_.reset();
    refusal_ = "The Java VM cannot be read: " + reason + ".";
  }

  Target& target_;
  int table_reads_ = 0;
  std::optional<VmStructs> structs_;
  std::unique_ptr<RunningVm> vm_;
  std::string refusal_;
};

}  // namespace

std::unique_ptr<Reader> open_reader(Target& target) {
  return std::make_unique<JvmReader>(target);
}

}  // namespace conclevel::runtime::jvm
