// One look at a Go program: its goroutines, as tasks.
#include "src/runtime/go/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/runtime/go/merge.h"
#include "src/runtime/go/places.h"
#include "src/runtime/go/sampler.h"

namespace conclevel::runtime::go {
namespace {

// A goroutine in a system call or in C code does what its thread does.
Activity activity_in_call(const KernelThread* thread) {
  if (thread == nullptr || !thread->wait) return Activity::running;
  if (thread->wait->call == Call::futex) return Activity::unknown;
  return thread->wait->call == Call::sleep ? Activity::timer : Activity::io;
}

class Goroutines {
 public:
  Goroutines(Target& target, Program program) : target_(target), program_(std::move(program)) {}
  Goroutines(const Goroutines&) = delete;

  Look look(double now, std::span<const KernelThread> threads) {
    const std::vector<Sampler::Visit> visits = sampler_.visit(now);
    if (visits.empty()) return {.failed = true};
    const std::vector<const KernelThread*> thread_of = find_threads(visits, threads);
    read_waits(visits, thread_of);

    std::vector<Sighting> sightings;
    sightings.reserve(visits.size());
    for (size_t i = 0; i < visits.size(); ++i) {
      sightings.push_back(sighting_of(visits[i], thread_of[i]));
      Sampler::Slot& slot = *visits[i].slot;
      if (slot.wait && slot.wait->is_blocked()) sampler_.watch(slot);
    }
    Look look{.tasks = tasks_of(merge_alike(std::move(sightings)), now)};
    if (sampler_.overflowed()) {
      look.notes.push_back(
          fmt::format("Only the first {} goroutines were looked at.", Sampler::kMostGoroutines));
    }
    return look;
  }

 private:
  std::vector<const KernelThread*> find_threads(std::span<const Sampler::Visit> visits,
                                                std::span<const KernelThread> threads) {
    Batch batch;
    std::vector<size_t> on_threads;
    for (size_t i = 0; i < visits.size(); ++i) {
      const Goroutine& goroutine = visits[i].goroutine;
      if (goroutine.status != Status::running && goroutine.status != Status::in_call) continue;
      batch.add(goroutine.thread + program_.layout.procid.offset, kWord);
      on_threads.push_back(i);
    }
    batch.read(target_);
    std::vector<const KernelThread*> found(visits.size());
    for (size_t number = 0; number < on_threads.size(); ++number) {
      const auto id = load<Pid>(batch[number], 0);
      const auto thread = std::ranges::find(threads, id, &KernelThread::inner_tid);
      if (id != 0 && thread != threads.end()) found[on_threads[number]] = &*thread;
    }
    return found;
  }

  // Only of those that have moved since their last visit.
  void read_waits(std::span<const Sampler::Visit> visits,
                  std::span<const KernelThread* const> thread_of) {
    std::vector<WaitReader::Subject> subjects;
    std::vector<Sampler::Slot*> slots;
    for (size_t i = 0; i < visits.size(); ++i) {
      const Sampler::Visit& visit = visits[i];
      const bool busy = visit.goroutine.status == Status::in_call &&
                        activity_in_call(thread_of[i]) == Activity::running;
      if (!visit.goroutine.stopped() || busy || visit.slot->wait) continue;
      subjects.push_back({visit.slot->address, visit.goroutine});
      slots.push_back(visit.slot);
    }
    auto waits = waits_.read(subjects);
    for (size_t i = 0; i < slots.size(); ++i) slots[i]->wait = std::move(waits[i]);
  }

  static Sighting sighting_of(const Sampler::Visit& visit, const KernelThread* thread) {
    const Wait* wait = visit.slot->wait.get();
    const Status status = visit.goroutine.status;
    TaskSample sample{.task = kLightTask | (visit.goroutine.id & (kLightTask - 1)),
                      .tid = thread != nullptr ? thread->tid : 0,
                      .tasks = visit.weight,
                      .activity = Activity::running,  // as is one that moved while it was read
                      .turns = visit.turns * visit.weight};
    if (wait == nullptr) return {sample};
    sample.age = visit.age;
    if (wait->path && wait->path->runtime_helper) {
      sample.activity = Activity::idle;
    } else if (status == Status::waiting) {
      sample.activity = wait->activity;
      sample.object = wait->object;
      sample.capacity = wait->capacity;
      sample.timed = wait->timed;
    } else if (status == Status::in_call) {
      sample.activity = activity_in_call(thread);
    } else {
      sample.activity = status == Status::runnable ? Activity::runnable : Activity::paused;
    }
    return {sample, wait, !visit.watched && visit.weight > 1};
  }

  std::vector<Task> tasks_of(const std::vector<Sighting>& sightings, double now) {
    std::vector<Task> tasks;
    Batch states;
    std::vector<size_t> on_locks;
    for (const auto& [sample, wait, stands_in, seen] : sightings) {
      Task& task = tasks.emplace_back(Task{sample});
      if (wait == nullptr || !wait->path) continue;
      task.stack = wait->path->stack;
      if (sample.object == 0) continue;
      task.place = places_.of(sample.object, now);
      task.place.kind = wait->element_type != 0 ? waits_.channel_kind(wait->element_type)
                                                : std::string(wait->path->parking.kind);
      if (task.place.kind == kTransport) task.place.name = kTransportLimit;
      if (sample.activity != Activity::lock) continue;
      states.add(sample.object, sizeof(std::uint32_t));
      on_locks.push_back(tasks.size() - 1);
    }
    // A Mutex goes to its longest waiter once one has waited for 1 ms.
    constexpr std::uint32_t kStarving = 4;
    states.read(target_);
    for (size_t number = 0; number < on_locks.size(); ++number) {
      tasks[on_locks[number]].sample.fair =
          (load<std::uint32_t>(states[number], 0) & kStarving) != 0;
    }
    return tasks;
  }

  Target& target_;
  const Program program_;
  Sampler sampler_{target_, program_};
  WaitReader waits_{target_, program_};
  Places places_{target_, program_};
};

class GoReader final : public Reader {
 public:
  explicit GoReader(Target& target) : target_(target) {}

  Look look(double now, std::span<const KernelThread> threads, const NativeStack&) override {
    if (!goroutines_ && now >= next_try_) try_to_open(now);
    if (goroutines_) return goroutines_->look(now, threads);
    Look look{.failed = true};
    if (tries_ >= kTriesBeforeNote) {
      look.notes.push_back(fmt::format(
          "The goroutines of this program cannot be read, because {}. That takes a 64-bit program "
          "built by Go 1.20 or later, and not packed or obfuscated.",
          problem_));
    }
    return look;
  }

 private:
  static constexpr int kTriesBeforeNote = 5;

  // A program that has only just started has no goroutines yet, so this is tried ever less often.
  void try_to_open(double now) {
    constexpr double kFirstPause = 0.02;
    constexpr int kMostDoublings = 16;
    Discovery found = discover_program(target_);
    if (found.program) goroutines_.emplace(target_, std::move(*found.program));
    problem_ = std::move(found.problem);
    next_try_ = now + kFirstPause * (1 << std::min(tries_++, kMostDoublings));
  }

  Target& target_;
  std::optional<Goroutines> goroutines_;
  std::string problem_;
  int tries_ = 0;
  double next_try_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_reader(Target& target) {
  return std::make_unique<GoReader>(target);
}

}  // namespace conclevel::runtime::go
