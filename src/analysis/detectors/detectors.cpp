// What several detectors need.
#include "src/analysis/detectors/detectors.h"

namespace conclevel {

WaitGroup* group_of_wait(Case& c, const ThreadEvidence& thread) {
  if (!thread.wait) return nullptr;
  const ObjectKey key = key_of(thread.pid, thread.wait->call, thread.wait->object);
  const auto found = std::ranges::find_if(
      c.groups, [&](const WaitGroup& group) { return std::ranges::count(group.members, key) > 0; });
  return found == c.groups.end() ? nullptr : &*found;
}

std::vector<Frame> wait_sites(const Evidence& evidence, const ThreadEvidence& thread) {
  if (!thread.wait || !thread.wait_stack) return {};
  return sites_of(evidence, {{*thread.wait_stack, 1}});
}

std::string_view blocked_doing(Call call) {
  if (call == Call::sleep) return "sleeps";
  if (call == Call::futex) return "waits on a timer or a condition";
  if (call == Call::child) return "waits for a child process";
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
  if (most.first > 0 && most.first >= preemptions / 4) {
    return fmt::format("They compete for the CPUs with {} (pid {}).",
                       evidence.rivals.at(most.second).name, most.second);
  }
  // A rival with a CPU to itself preempts nobody, but crowds the threads onto the others.
  most = {0, 0};
  for (const auto& [pid, rival] : evidence.rivals) most = std::max(most, {rival.samples, pid});
  const double cpus = ratio(most.first, evidence.ticks);
  if (cpus < 0.5) return "";
  return fmt::format("Meanwhile {} (pid {}) keeps {:.1f} CPUs busy.",
                     evidence.rivals.at(most.second).name, most.second, cpus);
}

}  // namespace conclevel
