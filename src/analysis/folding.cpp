#include "src/analysis/folding.h"

#include <algorithm>

namespace conclevel {
namespace {

constexpr size_t kMostStacks = 4096;
constexpr size_t kMostNames = 16384;
constexpr size_t kMostNotes = 16;
constexpr size_t kMostRivals = 256;

void fold_header(Evidence& evidence, const Snapshot& snapshot) {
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
    known = {rival.pid, rival.name, known.samples + rival.samples};
  }
  if (snapshot.counters) {
    HardwareCounters& total = evidence.counters ? *evidence.counters : evidence.counters.emplace();
    total.cycles += snapshot.counters->cycles;
    total.instructions += snapshot.counters->instructions;
    total.l1d_loads += snapshot.counters->l1d_loads;
    total.l1d_misses += snapshot.counters->l1d_misses;
  }
}

void fold_facts(Folding& folding, const ProcessSlice& process) {
  Evidence& evidence = folding.evidence;
  evidence.processes[process.pid] = process.name;
  if (process.exited) evidence.exited.insert(process.pid);
  evidence.narrow |= process.narrow;
  evidence.events.forks += process.events.forks;
  evidence.events.threads += process.events.threads;
  evidence.events.exits += process.events.exits;
  evidence.events.execs += process.events.execs;
  evidence.events.renames += process.events.renames;
  evidence.runtimes.insert(process.runtimes.begin(), process.runtimes.end());
  for (const std::string& note : process.notes) {
    if (evidence.notes.size() < kMostNotes) evidence.notes.insert(note);
  }
  if (process.quota && (!evidence.quota || process.quota->throttled > 0)) {
    evidence.quota = process.quota;
  }
  for (const NamedObject& named : process.names) {
    if (evidence.names.size() >= kMostNames) break;
    evidence.names.try_emplace(key_of(process.pid, named.call, named.object), named.place);
  }
  for (const ObjectStack& taken : process.object_stacks) {
    if (const auto stack = folding.stack(process, taken.stack)) {
      WaitObject& object = evidence.objects[key_of(process.pid, taken.call, taken.object)];
      ++object.stacks.at(static_cast<size_t>(taken.role))[*stack];
    }
  }
}

}  // namespace

Folding::Folding(Evidence& into, const Snapshot& from, std::span<const ProcessSlice> slices)
    : evidence(into), snapshot(from), processes(slices) {
  for (const ProcessSlice& process : processes) {
    for (const ThreadSlice& row : process.threads) tids_.insert(row.tid);
  }
}

Pid Folding::thread(const ProcessSlice& process, Pid tid) {
  if (tids_.contains(tid) || evidence.threads.contains(tid)) return tid;
  evidence.threads.try_emplace(kBriefThreads, ThreadEvidence{.pid = process.pid,
                                                             .name = "short-lived threads",
                                                             .state = ThreadState::exited});
  return kBriefThreads;
}

std::optional<Pid> Folding::waker(const ProcessSlice& process, Pid tid) const {
  if (tid < 0) return std::nullopt;
  if (tids_.contains(tid)) return tid;
  const bool has_brief = !process.threads.empty() && process.threads.front().tid == kBriefThreads;
  return has_brief ? std::optional(kBriefThreads) : std::nullopt;
}

std::optional<size_t> Folding::stack(const ProcessSlice& process, StackId id) {
  if (id == 0 || id > process.stacks.size()) return std::nullopt;
  if (const auto known = stack_ids_.find({&process, id}); known != stack_ids_.end()) {
    return known->second;
  }
  const Stack& frames = process.stacks[id - 1];
  auto entry = evidence.stack_index.find(frames);
  if (entry == evidence.stack_index.end()) {
    if (frames.empty() || evidence.stacks.size() >= kMostStacks) return std::nullopt;
    entry = evidence.stack_index.emplace(frames, evidence.stacks.size()).first;
    evidence.stacks.push_back(frames);
  }
  return stack_ids_[{&process, id}] = entry->second;
}

WaitObject& Folding::use(const ObjectKey& key, Pid tid, const WaitUse& more) {
  WaitObject& object = evidence.objects[key];
  object.threads[tid] += more;
  object.all += more;
  return object;
}

void fold(Evidence& evidence, const Snapshot& snapshot, std::span<const ProcessSlice> processes) {
  Folding folding(evidence, snapshot, processes);
  fold_header(evidence, snapshot);
  for (const ProcessSlice& process : processes) {
    fold_facts(folding, process);
    fold_threads(folding, process);
    fold_calls(folding, process);
  }
  fold_samples(folding);
  prune(evidence);
}

}  // namespace conclevel
