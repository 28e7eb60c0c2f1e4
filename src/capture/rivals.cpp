#include "src/capture/rivals.h"

#include <algorithm>
#include <utility>

#include "src/capture/slice_times.h"

namespace conclevel {
namespace {

constexpr size_t kRivalsOfEachKind = 3;
// A worker that mostly waits for a database takes no samples, but wakes for each request. An idle
// one wakes about once a second.
constexpr double kBusySleepsPerSecond = 8;
constexpr Count kFewestBusySleeps = 5;
constexpr double kBusyShareOfCpu = 0.05;

std::set<Pid> most_counted(const std::map<Pid, Count>& counts) {
  std::vector<std::pair<Pid, Count>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& rival) { return rival.second; });
  std::set<Pid> most;
  for (const auto& [pid, count] : ranked) {
    if (most.size() < kRivalsOfEachKind) most.insert(pid);
  }
  return most;
}

}  // namespace

void Rivals::add_descendant(const cl_thread& row) {
  Work& work = listed_[static_cast<Pid>(row.pid)];
  work.time_ns = row.time_ns;
  work.sleeps += row.voluntary;
  work.running_ns += row.running_ns;
}

// With how often each has slept.
std::map<Pid, Count> Rivals::busy_descendants() {
  std::erase_if(first_, [&](const auto& known) { return !listed_.contains(known.first); });
  std::map<Pid, Count> busy;
  for (const auto& [pid, work] : listed_) {
    const Work& first = first_.try_emplace(pid, work).first->second;
    const double seconds = seconds_between(first.time_ns, work.time_ns);
    const Count sleeps = work.sleeps - std::min(first.sleeps, work.sleeps);
    if ((sleeps >= kFewestBusySleeps && sleeps >= kBusySleepsPerSecond * seconds) ||
        seconds_between(first.running_ns, work.running_ns) > kBusyShareOfCpu * seconds) {
      busy[pid] = sleeps;
    }
  }
  return busy;
}

void Rivals::name_in_snapshot(Snapshot& snapshot) {
  const Pid self = host_.own_pid();
  std::map<Pid, Count> preemptions;
  for (ProcessSlice& slice : snapshot.processes) {
    for (SwitchTally& tally : slice.switches) {
      if (tally.rival == self) tally.rival = 0;
      if (tally.rival != 0 && tally.rival != slice.pid) preemptions[tally.rival] += tally.count;
    }
  }
  std::set<Pid> wanted = most_counted(preemptions);
  wanted.merge(most_counted(samples_));
  wanted.merge(most_counted(busy_descendants()));
  for (const Pid pid : wanted) {
    Rival rival{.pid = pid, .samples = samples_[pid], .descendant = listed_.contains(pid)};
    if (const auto known = std::ranges::find(named_, pid, &Rival::pid); known != named_.end()) {
      rival.name = known->name;
    } else if (const auto status = host_.process_status(pid)) {
      rival.name = status->name;
    } else {
      continue;
    }
    snapshot.rivals.push_back(std::move(rival));
  }
  named_ = snapshot.rivals;
  samples_.clear();
  listed_.clear();
}

}  // namespace conclevel
