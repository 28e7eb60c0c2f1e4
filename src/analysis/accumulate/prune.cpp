#include <algorithm>

#include "src/analysis/accumulate/accumulator.h"

namespace conclevel {
namespace {

// Each is halved when it is reached.
constexpr size_t kMostObjects = 32768;
constexpr size_t kMostLines = 32768;
constexpr size_t kMostEndedThreads = 16384;
constexpr size_t kMostNames = 16384;

// The keys of the lighter half of the entries that may go.
template <typename Map, typename Weigh>
auto lighter_half(const Map& map, Weigh weigh) {
  std::vector<std::pair<double, typename Map::key_type>> ranked;
  for (const auto& [key, value] : map) {
    if (const std::optional<double> weight = weigh(key, value)) ranked.emplace_back(*weight, key);
  }
  std::ranges::sort(ranked);
  std::vector<typename Map::key_type> keys;
  for (size_t index = 0; index < ranked.size() / 2; ++index) keys.push_back(ranked[index].second);
  return keys;
}

// Roughly the seconds that it accounts for.
double object_weight(const WaitObject& object) {
  constexpr double kSampleSeconds = 1e-3;
  constexpr double kEventSeconds = 1e-6;
  return object.all.asleep + kSampleSeconds * object.all.samples +
         kEventSeconds * object.seen_events;
}

// Their calls join the object 0 of their kind, which stands for all the minor ones.
void prune_objects(Evidence& evidence) {
  const auto weigh = [](const ObjectKey& key, const WaitObject& object) {
    return key.object == 0 && key.pid == 0 ? std::nullopt : std::optional(object_weight(object));
  };
  for (const ObjectKey& key : lighter_half(evidence.objects, weigh)) {
    const auto node = evidence.objects.extract(key);
    const WaitObject& object = node.mapped();
    WaitObject minor{.refused = object.refused,
                     .empty_wakes = object.empty_wakes,
                     .woken = object.woken,
                     .seen_events = object.seen_events};
    for (const auto& [tid, use] : object.threads) {
      evidence.threads[tid].unseen += use.asleep;
      evidence.lost.sleeps += to_count(std::min(use.sleeps, object.seen_events));
      minor.all.add(minor.threads[tid] = {use.samples, use.waits, use.wakes});
    }
    evidence.objects[{0, key.call, 0}] += minor;
  }
}

// Their atomics and spins are filed under their code, as if their address were unknown.
void prune_lines(Evidence& evidence) {
  const auto weigh = [](const LineKey& key, const Line& line) {
    double samples = 0;
    for (const auto& [where, cell] : line) samples += cell.samples + cell.met;
    return key.line == 0 ? std::nullopt : std::optional(samples);
  };
  for (const LineKey& key : lighter_half(evidence.lines, weigh)) {
    const auto node = evidence.lines.extract(key);
    for (const auto& [where, cell] : node.mapped()) {
      if (where.access != Access::atomic && where.access != Access::spin) continue;
      Cell& kept =
          evidence.lines[{key.pid, 0, where.code}][{where.tid, 0, where.access, where.code}];
      kept.samples += cell.samples;
      if (kept.stacks.empty()) kept.stacks = cell.stacks;
    }
  }
}

// They join the row of the short-lived threads, and so does their use of objects and lines.
void prune_threads(Evidence& evidence) {
  const auto weigh = [](Pid tid, const ThreadEvidence& thread) {
    const bool ended = tid != kBriefThreads && thread.state == ThreadState::exited;
    return ended ? std::optional(thread.running) : std::nullopt;
  };
  const std::vector<Pid> leaving = lighter_half(evidence.threads, weigh);
  for (const Pid tid : leaving) {
    const ThreadEvidence thread = evidence.threads.extract(tid).mapped();
    ThreadEvidence& brief = evidence.threads[kBriefThreads];
    brief.pid = thread.pid;
    brief.name = "short-lived threads";
    brief.state = ThreadState::exited;
    using T = ThreadEvidence;
    for (const auto field :
         {&T::running, &T::alive, &T::queued, &T::throttled, &T::stopped, &T::unseen, &T::voluntary,
          &T::involuntary, &T::yield_switches, &T::samples, &T::kernel_samples, &T::spin_samples,
          &T::atomic_samples}) {
      brief.*field += thread.*field;
    }
  }
  const auto left = [&](Pid tid) { return !evidence.threads.contains(tid); };
  for (auto& [key, object] : evidence.objects) {
    std::map<Pid, WaitUse> kept;
    for (const auto& [tid, use] : object.threads) kept[left(tid) ? kBriefThreads : tid].add(use);
    object.threads = std::move(kept);
    std::erase_if(object.wakings, [&](const auto& one) {
      return left(one.first.sleeper) || left(one.first.waker);
    });
  }
  for (auto& [key, lock] : evidence.task_locks) std::erase_if(lock.owners, left);
  for (auto& [key, line] : evidence.lines) {
    Line kept;
    for (auto& [where, cell] : line) {
      CellKey moved = where;
      if (left(where.tid)) moved.tid = kBriefThreads;
      const auto [entry, fresh] = kept.try_emplace(moved, cell);
      if (!fresh) entry->second.samples += cell.samples;
    }
    line = std::move(kept);
  }
}

// An object that becomes busy later is named again then.
void prune_names(Evidence& evidence) {
  const auto weigh = [&](const ObjectKey& key, const Place& place) -> std::optional<double> {
    const Call call = key.call == Call::none ? Call::futex : key.call;
    const auto object = evidence.objects.find({key.pid, call, key.object});
    const bool sampled = evidence.lines.contains({key.pid, line_of(key.object)});
    return (object == evidence.objects.end() ? 0 : object_weight(object->second)) +
           (sampled || !place.kind.empty() ? 1 : 0);
  };
  for (const ObjectKey& key : lighter_half(evidence.names, weigh)) evidence.names.erase(key);
}

}  // namespace

void prune(Evidence& evidence) {
  if (evidence.names.size() > kMostNames) prune_names(evidence);
  if (evidence.objects.size() > kMostObjects) prune_objects(evidence);
  if (evidence.lines.size() > kMostLines) prune_lines(evidence);
  if (evidence.threads.size() <= kMostEndedThreads) return;
  const size_t ended = std::ranges::count_if(evidence.threads, [](const auto& entry) {
    return entry.second.state == ThreadState::exited;
  });
  if (ended > kMostEndedThreads) prune_threads(evidence);
}

}  // namespace conclevel
