#include "src/analysis/rules/phrases.h"

namespace conclevel {
namespace {

// A rival is worth naming if it causes this share of the preemptions, or keeps this much of a CPU.
constexpr double kRivalsShare = 0.25;
constexpr double kRivalsCpus = 0.5;

}  // namespace

std::string_view blocked_doing(Call call) {
  if (call == Call::sleep) return "sleeps";
  if (call == Call::futex) return "waits on a timer or a condition";
  if (call == Call::child) return "waits for a child process";
  if (call == Call::flush) return "waits for the disk";
  if (call == Call::none || call == Call::memory) return "waits for memory";
  return "waits for I/O";
}

std::string rival_sentence(const Evidence& evidence) {
  double preemptions = 0;
  for (const auto& [tid, thread] : evidence.threads) preemptions += thread.involuntary;
  std::pair<double, Pid> most{0, 0};
  for (const auto& [pid, count] : evidence.preempted_by) {
    if (!evidence.processes.contains(pid)) most = std::max(most, {count, pid});
  }
  if (most.first > 0 && most.first >= kRivalsShare * preemptions) {
    return fmt::format("They compete for the CPUs with {} (pid {}).",
                       evidence.rivals.at(most.second).name, most.second);
  }
  // A rival with a CPU to itself preempts nobody, but crowds the threads onto the others.
  most = {0, 0};
  for (const auto& [pid, rival] : evidence.rivals) most = std::max(most, {rival.samples, pid});
  const double cpus = ratio(most.first, evidence.ticks);
  if (cpus < kRivalsCpus) return "";
  return fmt::format("Meanwhile {} (pid {}) keeps {:.1f} CPUs busy.",
                     evidence.rivals.at(most.second).name, most.second, cpus);
}

std::string_view spin_advice(const Observed& seen, const StackWeights& stacks) {
  const auto stack = commonest_stack(seen.evidence, stacks);
  const Stack& frames = stack ? seen.evidence.stacks()[*stack] : Stack{};
  const auto own = std::ranges::find(frames, false, &Frame::library);
  for (const runtime::Runtime* runtime : seen.evidence.runtimes_of(0)) {
    const auto is_its = [&](const Frame& frame) {
      return runtime::matches(runtime->files, frame.module);
    };
    // Hand-written assembly often ends a stack early.
    const bool spins = own == frames.end() || std::any_of(frames.begin(), own, is_its);
    if (spins && !runtime->spin_advice.empty()) return runtime->spin_advice;
  }
  return "";
}

std::string waiters_sentence(const Subject& subject) {
  const WaitGroup& group = *subject.group;
  return fmt::format("On average {:.1f} {} wait for it.", subject.seen.per_second(group.seconds()),
                     group.goroutine_seconds() > 0 ? "goroutines" : "threads");
}

}  // namespace conclevel
