#include "src/capture/task_looks.h"

#include <utility>

#include "src/capture/inspector.h"
#include "src/capture/slice_times.h"
#include "src/capture/translate.h"

namespace conclevel {
namespace {

// These bound a slice, whatever the target's memory claims.
constexpr size_t kMostTaskSamples = 32768;
constexpr size_t kMostPlaces = 512;
constexpr size_t kMostReaderNotes = 8;
// A sleep that has lasted this long is unlikely to end during a look.
constexpr double kSettledSleep = 0.1;

}  // namespace

void TaskLooks::take(std::span<const cl_thread> rows, Inspector& inspector, ProcessSlice& slice,
                     StackTable& stacks) {
  unchecked_.clear();
  if (rows.empty() || slice.task_samples.size() >= kMostTaskSamples) return;
  if (!inspector.still_running()) return;
  std::map<Pid, Sleep> before = std::exchange(sleeps_, {});
  std::vector<runtime::KernelThread> listed;
  std::map<Pid, runtime::KernelThread> by_tid;
  for (const cl_thread& row : rows) {
    runtime::KernelThread& thread = listed.emplace_back(
        runtime::KernelThread{static_cast<Pid>(row.tid), static_cast<Pid>(row.inner_tid),
                              row.voluntary, std::nullopt, registers_in(row)});
    if (row.state == CL_ASLEEP) {
      Sleep sleep = before[thread.tid];
      if (sleep.first_seen_ns == 0 || sleep.number != row.voluntary) {
        sleep = {row.voluntary, row.asleep_since_ns != 0 ? row.asleep_since_ns : row.time_ns};
      }
      sleeps_[thread.tid] = sleep;
      thread.wait = wait_in(row.syscall);
      thread.wait->age = seconds_between(sleep.first_seen_ns, row.time_ns);
    }
    by_tid[thread.tid] = thread;
  }
  const auto native_stack = [&](const runtime::KernelThread& thread) {
    const std::vector<std::uint8_t> copy = inspector.copy_stack(thread.registers);
    return inspector.unwind_sleeper(thread.registers, copy, Call::none).stack;
  };
  bool succeeded = false;
  for (runtime::Reader* reader : inspector.readers()) {
    runtime::Look look = reader->look(seconds_of(rows.front().time_ns), listed, native_stack);
    succeeded |= !look.failed;
    file(std::move(look), by_tid, slice, stacks);
  }
  slice.looks += succeeded;
}

void TaskLooks::file(runtime::Look look, const std::map<Pid, runtime::KernelThread>& threads,
                     ProcessSlice& slice, StackTable& stacks) {
  for (std::string& note : look.notes) {
    if (notes_given_.size() < kMostReaderNotes && notes_given_.insert(note).second) {
      slice.notes.push_back(std::move(note));
    }
  }
  if (look.failed) return;
  slice.paused += look.paused;
  slice.tasks_hidden |= look.tasks_hidden;
  for (auto& [tid, name] : look.thread_names) thread_names_[tid] = std::move(name);
  std::erase_if(thread_names_, [&](const auto& named) { return !threads.contains(named.first); });
  for (runtime::Task& task : look.tasks) {
    TaskSample& sample = slice.task_samples.emplace_back(task.sample);
    sample.look = slice.looks;
    sample.stack = stacks.add(task.stack);
    if (const auto thread = threads.find(sample.tid);
        thread != threads.end() && thread->second.wait) {
      const OpenWait& wait = *thread->second.wait;
      sample.call = wait.call;
      sample.word = wait.object;
      sample.age = std::max(sample.age, wait.age);
      if (sample.stack != 0 && wait.age < kSettledSleep) {
        unchecked_.push_back(slice.task_samples.size() - 1);
      }
    }
    if (sample.object != 0 && places_.size() < kMostPlaces) {
      places_.try_emplace(sample.object, std::move(task.place));
    }
  }
}

void TaskLooks::check(std::span<const cl_thread> rows, ProcessSlice& slice) {
  std::map<Pid, OpenWait> waits;
  for (const cl_thread& row : rows) {
    if (row.state == CL_ASLEEP) waits[static_cast<Pid>(row.tid)] = wait_in(row.syscall);
  }
  for (const size_t index : std::exchange(unchecked_, {})) {
    TaskSample& sample = slice.task_samples.at(index);
    // One that is back in the same wait counts as still there, or a hot lock would have no line.
    const auto now = waits.find(sample.tid);
    if (now == waits.end() || now->second.call != sample.call ||
        now->second.object != sample.word) {
      sample.stack = 0;
    }
  }
}

void TaskLooks::finish(ProcessSlice& slice) {
  // A runtime's name for an object beats the one that its address alone gives.
  std::erase_if(slice.names, [&](const NamedObject& named) {
    return named.call == Call::none && places_.contains(named.object);
  });
  for (auto& [address, place] : std::exchange(places_, {})) {
    slice.names.push_back({Call::none, address, std::move(place)});
  }
  for (ThreadSlice& thread : slice.threads) {
    if (const auto named = thread_names_.find(thread.tid); named != thread_names_.end()) {
      thread.name = named->second;
    }
  }
}

}  // namespace conclevel
