#include "src/capture/roster.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "conclevel/base/error.h"
#include "src/capture/windows.h"

namespace conclevel {
namespace {

// Beyond this many threads in a listing, the rest are only counted. It bounds our memory.
constexpr size_t kMostThreads = 65536;
constexpr size_t kRivalsPerSlice = 3;

std::set<Pid> most_counted(const std::map<Pid, Count>& counts) {
  std::vector<std::pair<Pid, Count>> ranked(counts.begin(), counts.end());
  std::ranges::sort(ranked, std::greater{}, [](const auto& rival) { return rival.second; });
  std::set<Pid> most;
  for (const auto& [pid, count] : ranked) {
    if (most.size() < kRivalsPerSlice) most.insert(pid);
  }
  return most;
}

}  // namespace

Roster::Roster(Probe& probe, const CaptureOptions& options)
    : probe_(probe), options_(options), self_(getpid()) {}

std::uint8_t Roster::mark_for(Pid pid) const {
  if (pid == self_) return CL_IGNORED;
  return CL_TRACED | (options_.combined || pid == focus_ ? CL_WITH_STACKS : 0);
}

void Roster::enrol() {
  for (const Pid pid : options_.pids) {
    probe_.mark(pid, mark_for(pid));
    if (options_.combined && !options_.from_exec) process(pid).open_files();
    if (!options_.children) continue;
    for (const Pid child : descendants_of(pid)) probe_.mark(child, mark_for(child));
  }
  if (!options_.cgroup.empty()) mark_members(cgroup_processes(options_.cgroup));
}

void Roster::follow_cgroup() {
  if (options_.cgroup.empty()) return;
  try {
    mark_members(cgroup_processes(options_.cgroup));
  } catch (const Error&) {
    mark_members({});  // it was removed with its last process, and may come back
  }
}

void Roster::mark_members(const std::vector<Pid>& members) {
  for (const Pid pid : std::exchange(members_, {members.begin(), members.end()})) {
    if (!members_.contains(pid)) probe_.mark(pid, 0);
  }
  for (const Pid pid : members_) probe_.mark(pid, mark_for(pid));
}

bool Roster::all_gone() const {
  return std::ranges::all_of(processes_, [](const auto& entry) { return entry.second.gone(); });
}

void Roster::focus(Pid pid) {
  if (options_.combined) return;
  const Pid before = std::exchange(focus_, pid);
  for (const Pid changed : {before, pid}) {
    const auto known = processes_.find(changed);
    if (known == processes_.end()) continue;
    known->second.set_focus(changed == pid);
    probe_.mark(changed, mark_for(changed));
  }
}

TracedProcess& Roster::process(Pid pid) {
  const bool several = options_.children || !options_.cgroup.empty();
  const TracedProcess::Options options{.in_focus = options_.combined || pid == focus_,
                                       .shares_memory = options_.combined && several,
                                       .image = {.debuginfod = options_.debuginfod}};
  return processes_.try_emplace(pid, pid, options).first->second;
}

void Roster::add_thread(const cl_thread& row, const SliceTimes& times) {
  const auto pid = static_cast<Pid>(row.pid);
  if (process(pid).is_other(row)) {
    if (row.kind == CL_EXIT) return;  // late news of the earlier one
    replaced_.push_back(process(pid).take(lost_));
    replaced_.back().exited = true;
    processes_.erase(pid);
  }
  process(pid).add_thread(row, times);
}

void Roster::drain(std::uint64_t slice_start_ns, const SliceTimes& times) {
  probe_.drain([&](std::span<const std::uint8_t> record) {
    // Records are aligned, and all begin with their kind and process.
    const auto& at = *reinterpret_cast<const cl_position*>(record.data());
    const auto pid = static_cast<Pid>(at.pid);
    if (pid == self_) return;
    if (at.kind == CL_EXEC) return process(pid).note_exec();
    if (at.kind == CL_EXIT) return add_thread(*reinterpret_cast<const cl_thread*>(&at), times);
    process(pid).add_position(at, record.subspan(sizeof at, at.stack_bytes),
                              seconds_between(slice_start_ns, at.time_ns));
  });
}

void Roster::list(const SliceTimes& times) {
  size_t rows = 0;
  probe_.list_threads([&](const cl_thread& row) {
    if (++rows > kMostThreads && row.tid != row.pid) {
      ++lost_.threads;
    } else {
      add_thread(row, times);
    }
  });
}

bool Roster::wants_looks() {
  return std::ranges::any_of(processes_, [](auto& entry) { return entry.second.wants_looks(); });
}

void Roster::look() {
  std::map<Pid, std::vector<cl_thread>> rows;
  for (auto& [pid, process] : processes_) {
    if (process.wants_looks()) rows[pid];
  }
  probe_.list_threads([&](const cl_thread& row) {
    const auto own = rows.find(static_cast<Pid>(row.pid));
    if (own != rows.end() && own->second.size() < kMostThreads) own->second.push_back(row);
  });
  for (const auto& [pid, own] : rows) process(pid).look(own);
}

void Roster::harvest() {
  probe_.harvest([&](const cl_tally& tally) {
    const auto pid = static_cast<Pid>(tally.key.is.pid);
    if (pid == self_) return;
    if (tally.key.is.kind == CL_OTHERS_SAMPLES) {
      others_samples_[pid] += tally.count;
    } else {
      process(pid).add_tally(tally);
    }
  });
}

bool Roster::descends_from_traced(Pid parent) const {
  constexpr int kMostGenerations = 8;
  for (int generation = 0; generation < kMostGenerations && parent > 0; ++generation) {
    if (processes_.contains(parent)) return true;
    parent = process_status(parent).value_or(ProcessStatus{}).parent;
  }
  return false;
}

void Roster::name_rivals(Snapshot& snapshot) {
  std::map<Pid, Count> preemptions;
  for (ProcessSlice& slice : snapshot.processes) {
    for (SwitchTally& tally : slice.switches) {
      if (tally.rival == self_) tally.rival = 0;
      if (tally.rival != 0 && tally.rival != slice.pid) preemptions[tally.rival] += tally.count;
    }
  }
  std::set<Pid> named = most_counted(preemptions);
  named.merge(most_counted(others_samples_));
  for (const Pid pid : named) {
    const auto known = std::ranges::find(rivals_, pid, &Rival::pid);
    if (known != rivals_.end()) {
      snapshot.rivals.push_back({pid, known->name, others_samples_[pid], known->descendant});
    } else if (const auto status = process_status(pid)) {
      snapshot.rivals.push_back(
          {pid, status->name, others_samples_[pid], descends_from_traced(status->parent)});
    }
  }
  rivals_ = snapshot.rivals;
  others_samples_.clear();
}

void Roster::take(Snapshot& snapshot) {
  snapshot.processes = std::exchange(replaced_, {});
  snapshot.processes.reserve(snapshot.processes.size() + processes_.size());
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    ProcessSlice slice = entry->second.take(lost_);
    entry = slice.exited ? processes_.erase(entry) : std::next(entry);
    // Without a birth, these are the last moments of one that an earlier slice saw out.
    if (slice.born != 0) snapshot.processes.push_back(std::move(slice));
  }
  name_rivals(snapshot);
  snapshot.lost = std::exchange(lost_, {});
  snapshot.lost += probe_.take_losses();
}

}  // namespace conclevel
