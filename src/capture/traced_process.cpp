#include "src/capture/traced_process.h"

#include <algorithm>
#include <utility>

#include "src/capture/translate.h"

namespace conclevel {
namespace {

// Out of focus, a process's files are opened only once it has this many samples in a slice, and
// closed after this many slices without a use. Most processes on a machine never cost anything.
constexpr int kSamplesWorthDecoding = 4;
constexpr int kSlicesBeforeClosing = 40;
// Until a program has run for this long, it is read only if the budget allows.
constexpr double kNewProgram = 0.3;
// What a process costs for this long after it comes into focus is mostly for reading its symbols.
constexpr double kNewInFocus = 1;

template <typename Item>
void move_to_front(std::vector<Item>& earlier, std::vector<Item>& later) {
  if (earlier.empty()) return;
  std::ranges::move(later, std::back_inserter(earlier));
  later = std::exchange(earlier, {});
}

// The parts of a slice whose addresses are named as they are found.
void move_named_parts(ProcessSlice& earlier, ProcessSlice& later) {
  move_to_front(earlier.samples, later.samples);
  move_to_front(earlier.object_stacks, later.object_stacks);
  move_to_front(earlier.names, later.names);
}

}  // namespace

TracedProcess::TracedProcess(Pid pid, Options options, Host& host, ReadingBudget& budget)
    : pid_(pid), options_(options), host_(host), budget_(budget) {}

void TracedProcess::set_focus(bool in_focus) {
  if (in_focus && !options_.in_focus) focused_ns_ = latest_ns_;
  if (!in_focus) sleepers_ = {};
  options_.in_focus = in_focus;
}

bool TracedProcess::is_new() const {
  return !options_.named && seconds_between(began_ns_, latest_ns_) < kNewProgram;
}

Inspector* TracedProcess::inspector() {
  if (is_32bit_ || options_.awaits_exec) return nullptr;
  slices_unused_ = 0;
  if (inspector_ || gone_) return inspector_.get();
  // Threads that contend are what we are here for, so those get the last of the budget.
  if (!is_new() || (threaded_ ? budget_.has_any() : budget_.has_plenty())) {
    inspector_ = host_.inspect(pid_);
    map_pace_ = {};
  }
  return inspector_.get();
}

void TracedProcess::charge_if_new(std::optional<ReadingBudget::Charge>& charge) {
  const bool just_focused =
      focused_ns_ != 0 && seconds_between(focused_ns_, latest_ns_) < kNewInFocus;
  if (just_focused || (is_new() && (inspector_ || budget_.has_any()))) {
    charge.emplace(budget_, host_);
  }
}

void TracedProcess::open_files() {
  std::optional<ReadingBudget::Charge> charge;
  charge_if_new(charge);
  // A runtime's reader is what unwinds the code that it generates.
  if (inspector() != nullptr) inspector_->readers();
}

void TracedProcess::add_thread(const cl_thread& row, const SliceTimes& times) {
  if (born_ == 0 && began_ns_ == 0) began_ns_ = row.process_born_ns;
  born_ = row.process_born_ns;
  latest_ns_ = std::max<std::uint64_t>(latest_ns_, row.time_ns);
  if (row.tid == row.pid || name_.empty()) name_ = name_in(row);
  // An exiting thread's exit record has the last word, and may already have come.
  const bool listed = row.kind != CL_EXIT;
  listed_ |= listed;
  slice_.events.exits += !listed;
  gone_ |= row.live_threads == 0;
  threaded_ |= row.live_threads > 1;
  if (row.tid == row.pid) slice_.parent = static_cast<Pid>(row.parent);
  if (listed && row.state == CL_EXITING) return;
  if (listed) {
    is_32bit_ = row.is_32bit != 0;
    const Count before = std::exchange(code_pages_, row.code_pages);
    map_pace_.pass(0, false, before != code_pages_);
  }
  slice_.cpus = std::max(slice_.cpus, static_cast<int>(row.cpus));
  threads_.enter(row, times);
}

void TracedProcess::add_tally(const cl_tally& tally) {
  const auto& key = tally.key.is;
  if (key.kind == CL_CALLS) {
    slice_.calls.push_back(calls_in(tally));
  } else if (key.kind == CL_SLEEPS) {
    slice_.sleeps.push_back(sleeps_in(tally));
    threads_.add_sleeps(static_cast<Pid>(key.tid), tally.of.sleeps);
  } else if (key.kind == CL_PREEMPTIONS) {
    slice_.switches.push_back(switches_in(tally));
  } else if (key.kind == CL_TASKS) {
    const cl_task_totals& totals = tally.of.tasks;
    slice_.events.forks += totals.forks;
    slice_.events.threads += totals.threads;
    slice_.events.exits += totals.brief;
    slice_.events.execs += totals.execs;
    slice_.events.renames += totals.renames;
    leftovers_.brief_processes += totals.brief_processes;
    threads_.add_brief(totals);
  }
}

void TracedProcess::add_position(const cl_position& at, std::span<const std::uint8_t> stack,
                                 const SliceTimes& times) {
  if (began_ns_ == 0) began_ns_ = at.time_ns;
  latest_ns_ = std::max<std::uint64_t>(latest_ns_, at.time_ns);
  threaded_ |= at.live_threads > 1;
  if (born_ == 0) slice_.parent = static_cast<Pid>(at.parent);
  std::optional<ReadingBudget::Charge> charge;
  charge_if_new(charge);
  if (at.kind == CL_SAMPLE) {
    add_sample(at, stack, seconds_between(times.start_ns, at.time_ns));
  } else if (Inspector* program = inspector()) {
    slice_.object_stacks.push_back({static_cast<Pid>(at.tid), stack_role_in(at.role),
                                    call_in(at.syscall.call), at.syscall.object,
                                    stacks_.add(program->unwind(at.registers, stack, 0))});
  }
}

void TracedProcess::add_sample(const cl_position& at, std::span<const std::uint8_t> stack,
                               double time) {
  Sample& sample = slice_.samples.emplace_back(Sample{.time = time,
                                                      .tid = static_cast<Pid>(at.tid),
                                                      .cpu = at.cpu,
                                                      .kernel = at.in_kernel != 0,
                                                      .call = call_in(at.syscall.call),
                                                      .object = at.syscall.object});
  if (is_32bit_) return;
  returns_.attribute(at.registers, sample);
  if (sample.kernel && stack.empty()) return;
  if (!inspector_ && !in_focus() && ++recent_samples_ < kSamplesWorthDecoding) return;
  Inspector* program = inspector();
  if (!sample.kernel) {
    const Decoded decoded = program != nullptr ? program->decode(at.registers) : Decoded{};
    sample.access = decoded.access;
    sample.object = decoded.address;
    sample.size = decoded.size;
    sample.code = decoded.code;
    // One thread alone has nobody to share a cache line with.
    if (decoded.access == Access::unknown && is_new() && !threaded_) {
      sample.access = Access::none;
      ++leftovers_.unread;
    }
    leftovers_.undecoded += sample.access == Access::unknown;
  }
  if (program != nullptr && !stack.empty()) {
    sample.stack = stacks_.add(program->unwind(at.registers, stack, sample.code));
  }
}

void TracedProcess::note_exec(const cl_thread& row) {
  // Addresses from the old program mean nothing in the new one, so they get their names now.
  if (inspector_) {
    std::optional<ReadingBudget::Charge> charge;
    charge_if_new(charge);
    name_objects();
    looks_.finish(slice_);
    if (options_.shares_memory) unify_shared(slice_, *inspector_);
  }
  move_named_parts(before_exec_, slice_);
  move_named_parts(slice_, before_exec_);

  began_ns_ = latest_ns_ = row.time_ns;
  if (born_ == 0) slice_.parent = static_cast<Pid>(row.parent);
  is_32bit_ = row.is_32bit != 0;
  options_.awaits_exec = false;
  inspector_.reset();
  readable_.reset();
  returns_ = {};
  looks_ = {};
  sleepers_ = {};
  if (in_focus()) open_files();
}

void TracedProcess::copy_sleepers_stacks() {
  if (!in_focus() || !listed_) return;
  open_files();
  if (inspector_) sleepers_.copy_stacks(threads_, *inspector_);
}

bool TracedProcess::is_readable() {
  if (!inspector_ && (readable_ || is_new() || !budget_.has_plenty())) {
    return readable_.value_or(false);
  }
  const bool was_open = inspector_ != nullptr;
  std::optional<ReadingBudget::Charge> charge;
  if (!was_open) charge.emplace(budget_, host_);
  Inspector* program = was_open ? inspector_.get() : inspector();
  readable_ = program != nullptr && std::ranges::any_of(program->runtimes(), [](const auto* known) {
                return known->open_reader != nullptr;
              });
  if (!was_open && !*readable_) inspector_.reset();
  return *readable_;
}

bool TracedProcess::needs_names() const {
  const auto waits_for_lock = [](const ThreadSlice& thread) {
    return thread.wait && may_be_lock(*thread.wait);
  };
  if (in_focus() || std::ranges::any_of(slice_.threads, waits_for_lock)) return true;
  const bool stirred = !slice_.samples.empty() || !slice_.calls.empty() || !slice_.sleeps.empty();
  return stirred && !objects_to_name(slice_, false).empty();
}

void TracedProcess::keep_map_current(double seconds) {
  const auto ran = [](const ThreadSlice& thread) { return thread.running > 0; };
  map_pace_.pass(seconds, std::ranges::any_of(slice_.threads, ran), false);
  if (slice_.exited || !map_pace_.due()) return;
  const double before = host_.own_cpu_seconds();
  inspector_->refresh();
  map_pace_.was_read(host_.own_cpu_seconds() - before);
}

void TracedProcess::name_objects() {
  slice_.names = objects_to_name(slice_, in_focus());
  for (NamedObject& object : slice_.names) object.place = name_object(object, *inspector_);
  if (in_focus()) place_samples(slice_, *inspector_, stacks_);
}

void TracedProcess::add_names(double seconds) {
  std::optional<ReadingBudget::Charge> charge;
  charge_if_new(charge);
  if (needs_names()) inspector();
  if (inspector_) {
    keep_map_current(seconds);
    sleepers_.find_owners(slice_, threads_, *inspector_, in_focus(), options_.shares_memory);
    if (in_focus()) sleepers_.add_stacks(slice_, threads_, *inspector_, stacks_);
  }
  clear_values_in_own_frames(slice_, threads_);
  if (!inspector_) return;
  name_objects();
  if (options_.shares_memory) unify_shared(slice_, *inspector_);
  looks_.finish(slice_);
  for (const runtime::Runtime* runtime : inspector_->runtimes()) {
    slice_.runtimes.emplace_back(runtime->name);
  }
  if (!slice_.samples.empty() || !slice_.names.empty()) {
    std::ranges::move(inspector_->take_notes(), std::back_inserter(slice_.notes));
  }
}

void TracedProcess::close_if_unused() {
  if (inspector_ && !in_focus() && ++slices_unused_ > kSlicesBeforeClosing) inspector_.reset();
}

ProcessSlice TracedProcess::take(double seconds, Leftovers& leftovers) {
  slice_.pid = pid_;
  slice_.born = born_;
  slice_.name = name_;
  slice_.narrow = is_32bit_;
  slice_.exited = !std::exchange(listed_, false) || gone_;
  slice_.threads = threads_.take();
  // The first listing only sets the counters, while hooks of unknown cost wait for our attention.
  if (born_ != 0 && !is_32bit_ && seconds > 0) add_names(seconds);
  move_named_parts(before_exec_, slice_);
  cgroup_.add_to(slice_, host_, in_focus() || slice_.samples.size() >= kSamplesWorthDecoding,
                 seconds_between(began_ns_, latest_ns_));
  slice_.stacks = stacks_.take();
  close_if_unused();
  leftovers = std::exchange(leftovers_, {});
  recent_samples_ = 0;
  return std::exchange(slice_, {});
}

}  // namespace conclevel
