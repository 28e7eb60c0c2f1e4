// The timers of all CPUs fire together, so the samples of one tick show what the threads were doing
// at the same moment.
#include <algorithm>

#include "src/analysis/accumulate/accumulator.h"

namespace conclevel {
namespace {

struct Taken {
  const ProcessSlice* process;
  const Sample* sample;
  Pid tid;
};

// Bounds the search for a sample's partners on a machine with very many CPUs.
constexpr size_t kMostPartners = 256;

bool touches_memory(const Sample& sample) {
  if (sample.kernel) return false;
  if (sample.access == Access::atomic || sample.access == Access::spin) return true;
  return sample.object != 0 && (sample.access == Access::load || sample.access == Access::store);
}

bool modifies(const Sample& sample) {
  return sample.access == Access::store || sample.access == Access::atomic;
}

bool only_waits(const Sample& sample) {
  return sample.kernel ? sample.call == Call::yield : sample.access == Access::spin;
}

bool does_work(const Sample& sample) {
  if (sample.kernel) return sample.call != Call::futex && sample.call != Call::yield;
  return sample.access != Access::atomic && sample.access != Access::spin;
}

LineKey line_key(const Taken& taken) {
  const Sample& sample = *taken.sample;
  const Pid pid = key_of(taken.process->pid, Call::none, sample.object).pid;
  return {pid, line_of(sample.object), sample.object == 0 ? sample.code : 0};
}

// Counts the sample as met if another thread was on its line, and one of the two was writing.
void note_meeting(Cell& cell, const Taken& taken, std::span<const Taken> tick) {
  const Sample& own = *taken.sample;
  bool met = false;
  bool same_word = false;
  for (const Taken& other : tick) {
    const Sample& theirs = *other.sample;
    if (theirs.tid == own.tid || theirs.cpu == own.cpu || !touches_memory(theirs) ||
        line_key(other) != line_key(taken) || !(modifies(own) || modifies(theirs))) {
      continue;
    }
    met = true;
    same_word |= own.object < theirs.object + std::max<int>(1, theirs.size) &&
                 theirs.object < own.object + std::max<int>(1, own.size);
  }
  cell.met += met;
  cell.met_word += same_word;
}

// Whether any thread that a spinner could be waiting for was getting on with something. Those are
// the other threads of its loop, or any thread if it is alone there.
bool peers_progress(const Taken& taken, std::span<const Taken> tick, const std::set<Pid>& loop) {
  return std::ranges::any_of(tick, [&](const Taken& other) {
    return other.tid != taken.tid && !only_waits(*other.sample) &&
           (loop.size() < 2 || loop.contains(other.tid));
  });
}

void add_kernel_sample(Accumulator& sum, const Taken& taken) {
  const Sample& sample = *taken.sample;
  WaitObject& object =
      sum.use(key_of(taken.process->pid, sample.call, sample.object), taken.tid, {.samples = 1});
  if (const auto stack = sum.stack(*taken.process, sample.stack, does_work(sample))) {
    ++object.stacks_at(StackRole::call)[*stack];
  }
}

Cell& add_user_sample(Accumulator& sum, const Taken& taken) {
  const Sample& sample = *taken.sample;
  const auto offset = static_cast<int>(sample.object % kCacheLine);
  Cell& cell = sum.evidence.lines[line_key(taken)][{taken.tid, offset, sample.access, sample.code}];
  ++cell.samples;
  ++cell.cpus[sample.cpu];
  cell.size = sample.size;
  if (const auto stack = sum.stack(*taken.process, sample.stack, does_work(sample))) {
    ++cell.stacks[*stack];
  }
  return cell;
}

void count_sample(Evidence& evidence, const Taken& taken) {
  const Sample& sample = *taken.sample;
  ThreadEvidence& thread = evidence.threads[taken.tid];
  ++evidence.samples;
  ++thread.samples;
  thread.kernel_samples += sample.kernel;
  if (sample.kernel) return;
  evidence.undecoded += sample.access == Access::unknown;
  thread.atomic_samples += sample.access == Access::atomic;
  thread.spin_samples += sample.access == Access::spin;
}

}  // namespace

void add_samples(Accumulator& sum) {
  std::vector<Taken> all;
  std::map<Address, std::set<Pid>> loops;
  for (const ProcessSlice& process : sum.processes) {
    for (const Sample& sample : process.samples) {
      all.push_back({&process, &sample, sum.thread(process, sample.tid)});
      if (!sample.kernel && sample.access == Access::spin)
        loops[sample.code].insert(all.back().tid);
    }
  }
  std::ranges::stable_sort(all, {}, [](const Taken& taken) { return taken.sample->time; });

  const double reach = sum.snapshot.sample_period / 2;
  std::map<Pid, bool> was_waiting;
  size_t first = 0;
  size_t last = 0;
  for (size_t index = 0; index < all.size(); ++index) {
    const Taken& taken = all[index];
    const Sample& sample = *taken.sample;
    while (all[first].sample->time < sample.time - reach || first + kMostPartners < index) ++first;
    while (last < all.size() && all[last].sample->time <= sample.time + reach &&
           last <= index + kMostPartners) {
      ++last;
    }
    const std::span tick(all.data() + first, last - first);

    count_sample(sum.evidence, taken);
    bool& waited_before = was_waiting.try_emplace(taken.tid, true).first->second;
    if (sample.kernel) add_kernel_sample(sum, taken);
    if (does_work(sample)) {
      if (const auto stack = sum.stack(*taken.process, sample.stack, true)) {
        ++sum.evidence.threads[taken.tid].ran_in[*stack];
      }
    }
    if (touches_memory(sample)) {
      Cell& cell = add_user_sample(sum, taken);
      if (sample.object != 0) note_meeting(cell, taken, tick);
      cell.stalled += sample.access == Access::spin && waited_before &&
                      !peers_progress(taken, tick, loops[sample.code]);
    }
    waited_before = only_waits(sample);
  }
}

}  // namespace conclevel
