#include "src/capture/naming.h"

#include <linux/futex.h>

#include <algorithm>
#include <unordered_map>

#include "src/capture/inspector.h"

namespace conclevel {
namespace {

constexpr size_t kNamesPerSlice = 48;
constexpr size_t kLinesPerSlice = 32;
// In `top`, a process that is not in focus gets names only for objects this busy in a slice.
constexpr double kBusyObject = 40;
// A sample, or a wait for a lock, stands for far more time than one call does.
constexpr double kSampleWeight = 10;
// A lock wait that has lasted this long may be a stall, or part of a deadlock.
constexpr double kNotableWait = 0.02;

// The samples on atomics, in wait loops, or on a line that several threads use and one writes.
std::vector<size_t> telling_samples(const ProcessSlice& slice) {
  struct Line {
    Pid user = 0;
    bool shared = false;
    bool written = false;
  };
  std::unordered_map<Address, Line> lines;
  for (const Sample& sample : slice.samples) {
    if (sample.kernel || sample.object == 0) continue;
    Line& line = lines.try_emplace(line_of(sample.object), Line{sample.tid}).first->second;
    line.shared |= line.user != sample.tid;
    line.written |= sample.access == Access::store || sample.access == Access::atomic;
  }
  std::vector<size_t> telling;
  for (size_t index = 0; index < slice.samples.size(); ++index) {
    const Sample& sample = slice.samples[index];
    if (sample.kernel) continue;
    const auto line = lines.find(line_of(sample.object));
    if (sample.access == Access::atomic || sample.access == Access::spin ||
        (line != lines.end() && line->second.shared && line->second.written)) {
      telling.push_back(index);
    }
  }
  return telling;
}

template <typename Key>
std::vector<Key> heaviest_keys(const std::map<Key, double>& weights, size_t most, double least) {
  std::vector<std::pair<Key, double>> ranked(weights.begin(), weights.end());
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& one) { return one.second; });
  std::vector<Key> keys;
  for (const auto& [key, weight] : ranked) {
    if (keys.size() == most || weight < least) break;
    keys.push_back(key);
  }
  return keys;
}

}  // namespace

StackId StackTable::add(Stack stack) {
  if (stack.empty()) return 0;
  return ids_.try_emplace(std::move(stack), ids_.size() + 1).first->second;
}

StackId StackTable::add(const std::shared_ptr<const Stack>& stack) {
  if (!stack) return 0;
  const auto [known, fresh] = kept_ids_.try_emplace(stack);
  if (fresh) known->second = add(*stack);
  return known->second;
}

std::vector<Stack> StackTable::take() {
  kept_ids_.clear();
  std::vector<Stack> stacks(ids_.size());
  while (!ids_.empty()) {
    auto entry = ids_.extract(ids_.begin());
    stacks[entry.mapped() - 1] = std::move(entry.key());
  }
  return stacks;
}

bool may_be_lock(const OpenWait& wait) {
  if (wait.call != Call::futex || wait.age < kNotableWait) return false;
  const bool robust = wait.op == FutexOp::wait && (wait.value & FUTEX_WAITERS) != 0;
  return wait.op == FutexOp::wait_pi || robust || wait.value == 2 || wait.value == 3;
}

std::vector<NamedObject> objects_to_name(const ProcessSlice& slice, bool thorough) {
  std::map<std::pair<Call, Address>, double> weights;
  const auto weigh = [&](Call call, Address object, double weight) {
    if (call == Call::futex || call == Call::none) {
      if (object != 0) weights[{Call::none, object}] += weight;
    } else if (call == Call::read || call == Call::write || call == Call::file_lock ||
               call == Call::flush || (call == Call::poll && object != 0)) {
      weights[{call, object}] += weight;
    }
  };
  for (const CallTally& tally : slice.calls) weigh(tally.call, tally.object, tally.count);
  for (const SleepTally& tally : slice.sleeps) {
    const bool stall = tally.lock_like > 0 && tally.longest >= kNotableWait;
    weigh(tally.call, tally.object,
          tally.count + kSampleWeight * tally.lock_like + (stall ? kBusyObject : 0));
  }
  for (const ThreadSlice& thread : slice.threads) {
    if (thread.wait && may_be_lock(*thread.wait))
      weigh(Call::futex, thread.wait->object, kBusyObject);
    if (thread.wait) weigh(thread.wait->call, thread.wait->object, 1);
  }
  for (const Sample& sample : slice.samples) {
    if (sample.call == Call::write) weigh(sample.call, sample.object, 1);  // it may be an eventfd
  }
  for (const size_t index : telling_samples(slice)) {
    weigh(Call::none, slice.samples[index].object, kSampleWeight);
  }
  std::vector<NamedObject> objects;
  for (const auto& key : heaviest_keys(weights, kNamesPerSlice, thorough ? 0 : kBusyObject)) {
    objects.push_back({key.first, key.second});
  }
  return objects;
}

Place name_object(const NamedObject& object, Inspector& inspector) {
  if (object.call == Call::none) return inspector.place_of(object.object);
  if ((object.object & CL_MANY_DESCRIPTORS) != 0) return {.region = "many descriptors"};
  return {.region = inspector.descriptor_name(static_cast<int>(object.object))};
}

void place_samples(ProcessSlice& slice, Inspector& inspector, StackTable& stacks) {
  const std::vector<size_t> telling = telling_samples(slice);
  std::map<Address, double> weights;
  for (const size_t index : telling) ++weights[slice.samples[index].code];
  std::map<Address, StackId> ids;
  for (const Address code : heaviest_keys(weights, kLinesPerSlice, 0)) {
    ids[code] = stacks.add(inspector.frames_at(code));
  }
  for (const size_t index : telling) {
    Sample& sample = slice.samples[index];
    if (sample.stack == 0) sample.stack = ids[sample.code];
  }
}

void unify_shared(ProcessSlice& slice, Inspector& inspector) {
  const auto unify = [&](auto& entry) {
    const bool memory = entry.call == Call::futex || entry.call == Call::none;
    if (memory && entry.object != 0) entry.object = inspector.shared_identity(entry.object);
  };
  std::ranges::for_each(slice.calls, unify);
  std::ranges::for_each(slice.sleeps, unify);
  std::ranges::for_each(slice.samples, unify);
  std::ranges::for_each(slice.object_stacks, unify);
  std::ranges::for_each(slice.names, unify);
  for (ThreadSlice& thread : slice.threads) {
    if (thread.wait) unify(*thread.wait);
  }
}

}  // namespace conclevel
