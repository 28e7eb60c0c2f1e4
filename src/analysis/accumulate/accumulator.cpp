#include "src/analysis/accumulate/accumulator.h"

#include <algorithm>

namespace conclevel {
namespace {

constexpr size_t kMostRuntimes = 64;
constexpr size_t kMostNotes = 16;
constexpr size_t kMostRivals = 256;

void add_header(Evidence& evidence, const Snapshot& snapshot) {
  if (evidence.seconds == 0) evidence.start = snapshot.start;
  evidence.seconds += snapshot.seconds;
  evidence.call_window += snapshot.call_window;
  evidence.switch_window += snapshot.switch_window;
  if (snapshot.call_window > 0) evidence.seconds_with_calls += snapshot.seconds;
  evidence.calls_estimated |= snapshot.call_window < snapshot.seconds;
  evidence.ticks += ratio(snapshot.seconds, snapshot.sample_period);
  evidence.own_cpu += snapshot.own_cpu;
  evidence.probe_cpu += snapshot.probe_cpu;
  evidence.machine_busy += snapshot.machine_busy;
  evidence.machine_stolen += snapshot.machine_stolen;
  evidence.lost += snapshot.lost;
  for (const Rival& rival : snapshot.rivals) {
    if (evidence.rivals.size() >= kMostRivals && !evidence.rivals.contains(rival.pid)) continue;
    Rival& known = evidence.rivals[rival.pid];
    known = {rival.pid, rival.name, known.samples + rival.samples, rival.descendant};
  }
  if (snapshot.counters) {
    HardwareCounters& total = evidence.counters ? *evidence.counters : evidence.counters.emplace();
    total.cycles += snapshot.counters->cycles;
    total.instructions += snapshot.counters->instructions;
    total.l1d_loads += snapshot.counters->l1d_loads;
    total.l1d_misses += snapshot.counters->l1d_misses;
  }
}

void add_process(Accumulator& sum, const ProcessSlice& slice) {
  ProcessEvidence& process = sum.evidence.processes[slice.pid];
  process.name = slice.name;
  process.service = slice.service;
  process.exited |= slice.exited;
  process.is_32bit |= slice.narrow;
  process.seconds += sum.snapshot.seconds;
  process.paused += slice.paused;
  process.tasks_hidden |= slice.tasks_hidden;
  sum.evidence.allowed_cpus = std::max(sum.evidence.allowed_cpus, slice.cpus);
  const size_t known = process.runtime_names.size();
  for (const std::string& name : slice.runtimes) {
    if (process.runtime_names.size() < kMostRuntimes) process.runtime_names.insert(name);
  }
  if (process.runtime_names.size() > known) {
    process.runtimes = runtime::runtimes_named(process.runtime_names);
  }
}

// Memory and descriptors are reused, so the latest name holds.
void add_name(Evidence& evidence, const ObjectKey& key, const Place& place) {
  const auto [entry, fresh] = evidence.names.try_emplace(key, place);
  Place& known = entry->second;
  // A runtime names an object only while it sees a waiter.
  const bool says_less = place.region.empty() || (place.kind.empty() && !known.kind.empty());
  if (fresh || (says_less && place.kind.empty())) return;
  evidence.names_changed |= key.call == Call::none && key.pid != 0 && !known.name.empty() &&
                            place.kind.empty() && known.name != place.name;
  known = place;
}

void add_facts(Accumulator& sum, const ProcessSlice& process) {
  Evidence& evidence = sum.evidence;
  evidence.events.forks += process.events.forks;
  evidence.events.threads += process.events.threads;
  evidence.events.exits += process.events.exits;
  evidence.events.execs += process.events.execs;
  evidence.events.renames += process.events.renames;
  for (const std::string& note : process.notes) {
    if (evidence.notes.size() < kMostNotes) evidence.notes.insert(note);
  }
  if (process.quota && (!evidence.quota || process.quota->throttled > 0)) {
    evidence.quota = process.quota;
  }
  for (const NamedObject& named : process.names) {
    add_name(evidence, key_of(process.pid, named.call, named.object), named.place);
  }
  for (const ObjectStack& taken : process.object_stacks) {
    const auto stack = sum.stack(process, taken.stack);
    if (!stack) continue;
    ++evidence.objects[key_of(process.pid, taken.call, taken.object)].stacks_at(taken.role)[*stack];
    if (taken.role == StackRole::sleep) {
      ++evidence.threads[sum.thread(process, taken.tid)].fell_asleep_at[taken.call][*stack];
    }
  }
}

// The machine's counters are too coarse for one slice, so this goes by the totals so far.
void estimate_steal(Evidence& evidence) {
  const double for_each_second = ratio(evidence.machine_stolen, evidence.machine_busy);
  for (auto& [tid, thread] : evidence.threads) thread.stolen = for_each_second * thread.running;
}

}  // namespace

Accumulator::Accumulator(Evidence& into, const Snapshot& from, std::span<const ProcessSlice> slices)
    : evidence(into), snapshot(from), processes(slices) {
  for (const ProcessSlice& process : processes) {
    for (const ThreadSlice& row : process.threads) tids_.push_back(row.tid);
  }
  std::ranges::sort(tids_);
}

Pid Accumulator::thread(const ProcessSlice& process, Pid tid) {
  if (has_row(tid) || evidence.threads.contains(tid)) return tid;
  evidence.threads.try_emplace(kBriefThreads, ThreadEvidence{.pid = process.pid,
                                                             .name = "short-lived threads",
                                                             .state = ThreadState::exited});
  return kBriefThreads;
}

std::optional<Pid> Accumulator::waker(const ProcessSlice& process, Pid tid) const {
  if (tid < 0) return std::nullopt;
  if (has_row(tid)) return tid;
  const bool has_brief = !process.threads.empty() && process.threads.front().tid == kBriefThreads;
  return has_brief ? std::optional(kBriefThreads) : std::nullopt;
}

std::optional<size_t> Accumulator::stack(const ProcessSlice& process, StackId id, bool of_work) {
  if (id == 0 || id > process.stacks.size()) return std::nullopt;
  if (const auto known = stack_ids_.find({&process, id}); known != stack_ids_.end()) {
    return known->second;
  }
  const auto index = evidence.stack_store->add(process.stacks[id - 1],
                                               evidence.processes[process.pid].runtimes, of_work);
  if (index) stack_ids_[{&process, id}] = *index;
  return index;
}

WaitObject& Accumulator::use(const ObjectKey& key, Pid tid, const WaitUse& more) {
  WaitObject& object = evidence.objects[key];
  object.threads[tid].add(more);
  object.all.add(more);
  return object;
}

void accumulate(Evidence& evidence, const Snapshot& snapshot,
                std::span<const ProcessSlice> processes) {
  Accumulator sum(evidence, snapshot, processes);
  add_header(evidence, snapshot);
  for (const ProcessSlice& process : processes) {
    add_process(sum, process);
    add_facts(sum, process);
    add_threads(sum, process);
    add_calls(sum, process);
    add_looks(sum, process);
  }
  add_samples(sum);
  prune(evidence);
  estimate_steal(evidence);
}

}  // namespace conclevel
