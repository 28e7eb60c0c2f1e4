#include "src/capture/traced_processes.h"

#include <algorithm>
#include <utility>

#include "conclevel/base/error.h"
#include "src/capture/brief_processes.h"

namespace conclevel {
namespace {

// Beyond this many threads in a listing, the rest are only counted. It bounds our memory.
constexpr size_t kMostThreads = 65536;
// For reading new programs: a share of the budget, on one CPU, and the seconds to start with. `top`
// meets a whole machine's programs at once.
constexpr double kReadingShare = 0.1;
constexpr double kReadingReserve = 0.02;
constexpr double kReadingReserveInTop = 0.1;
// A script's few commands are not worth a note.
constexpr Count kManyBrief = 20;

}  // namespace

TracedProcesses::TracedProcesses(Probe& probe, Host& host, const CaptureOptions& options,
                                 double budget)
    : probe_(probe),
      host_(host),
      options_(options),
      self_(host.own_pid()),
      budget_(kReadingShare * budget, options.exact      ? budget
                                      : options.combined ? kReadingReserve
                                                         : kReadingReserveInTop),
      rivals_(host) {}

bool TracedProcesses::is_named(Pid pid) const {
  return std::ranges::count(options_.pids, pid) != 0;
}

bool TracedProcesses::is_in_focus(Pid pid) const {
  return options_.combined || pid == focus_ || attended_.contains(pid);
}

void TracedProcesses::mark(Pid pid) {
  const int bits =
      CL_TRACED | (is_in_focus(pid) ? CL_WITH_STACKS : 0) | (is_named(pid) ? CL_NAMED : 0);
  probe_.mark(pid, pid == self_ ? CL_IGNORED : bits);
}

void TracedProcesses::open_targets() {
  if (!options_.combined) return;
  for (const Pid pid : options_.pids) process(pid).open_files();
}

void TracedProcesses::mark_targets() {
  probe_.read_new_programs(options_.combined);
  for (const Pid pid : options_.pids) {
    mark(pid);
    if (!options_.children) continue;
    for (const Pid child : host_.descendants_of(pid)) mark(child);
  }
  if (!options_.cgroup.empty()) mark_members(host_.cgroup_processes(options_.cgroup));
}

void TracedProcesses::follow_cgroup() {
  if (options_.cgroup.empty()) return;
  try {
    mark_members(host_.cgroup_processes(options_.cgroup));
  } catch (const Error&) {
    mark_members({});  // it was removed with its last process, and may come back
  }
}

void TracedProcesses::mark_members(const std::vector<Pid>& members) {
  for (const Pid pid : std::exchange(members_, {members.begin(), members.end()})) {
    if (!members_.contains(pid)) probe_.mark(pid, 0);
  }
  for (const Pid pid : members_) mark(pid);
}

bool TracedProcesses::all_gone() const {
  return std::ranges::all_of(processes_, [](const auto& entry) { return entry.second.gone(); });
}

void TracedProcesses::update_focus(Pid pid) {
  const auto known = processes_.find(pid);
  if (known == processes_.end() || known->second.in_focus() == is_in_focus(pid)) return;
  known->second.set_focus(is_in_focus(pid));
  mark(pid);
  if (is_in_focus(pid)) known->second.open_files();
}

void TracedProcesses::focus(Pid pid) {
  update_focus(std::exchange(focus_, pid));
  update_focus(pid);
}

TracedProcess& TracedProcesses::process(Pid pid) {
  if (const auto known = processes_.find(pid); known != processes_.end()) return known->second;
  const bool several = options_.children || !options_.cgroup.empty();
  const TracedProcess::Options options{.in_focus = is_in_focus(pid),
                                       .named = is_named(pid),
                                       .awaits_exec = options_.from_exec && is_named(pid),
                                       .shares_memory = options_.combined && several};
  return processes_.try_emplace(pid, pid, options, host_, budget_).first->second;
}

void TracedProcesses::add_thread(const cl_thread& row, const SliceTimes& times) {
  const auto pid = static_cast<Pid>(row.pid);
  if (process(pid).is_other(row)) {
    if (row.kind == CL_EXIT) return;  // late news of the earlier one
    TracedProcess::Leftovers leftovers;
    replaced_.push_back(process(pid).take(0, leftovers));
    replaced_.back().exited = true;
    lost_.undecoded += leftovers.undecoded;
    processes_.erase(pid);
    std::erase(options_.pids, pid);
  }
  process(pid).add_thread(row, times);
}

// Most programs that a script starts are gone before anything else is heard of them.
void TracedProcesses::note_exec(const cl_thread& row) {
  const auto pid = static_cast<Pid>(row.pid);
  const bool to_open = is_named(pid) || (is_in_focus(pid) && budget_.has_plenty());
  if (to_open || row.is_32bit != 0 || processes_.contains(pid)) process(pid).note_exec(row);
}

void TracedProcesses::drain(const SliceTimes& times) {
  probe_.drain([&](std::span<const std::uint8_t> record) {
    // Records are aligned, and all begin with their kind and process.
    const auto& at = *reinterpret_cast<const cl_position*>(record.data());
    const auto& row = *reinterpret_cast<const cl_thread*>(record.data());
    const auto pid = static_cast<Pid>(at.pid);
    if (pid == self_) return;
    if (at.kind == CL_EXEC) return note_exec(row);
    if (at.kind == CL_EXIT) return add_thread(row, times);
    process(pid).add_position(at, record.subspan(sizeof at, at.stack_bytes), times);
  });
  probe_.read_new_programs(options_.combined && budget_.has_plenty());
}

void TracedProcesses::list(const SliceTimes& times) {
  size_t rows = 0;
  probe_.list_threads([&](const cl_thread& row) {
    if (row.kind == CL_DESCENDANT_ROW) {
      if (static_cast<Pid>(row.pid) != self_) rivals_.add_descendant(row);
    } else if (++rows > kMostThreads && row.tid != row.pid) {
      ++lost_.threads;
    } else {
      add_thread(row, times);
    }
  });
  for (auto& [pid, process] : processes_) process.copy_sleepers_stacks();
}

bool TracedProcesses::wants_looks() {
  if (options_.combined) {
    return std::ranges::any_of(processes_, [](auto& entry) { return entry.second.wants_looks(); });
  }
  // This is asked at every wake-up, and few of a machine's processes are in focus.
  const auto wants = [&](Pid pid) {
    const auto known = processes_.find(pid);
    return known != processes_.end() && known->second.wants_looks();
  };
  return wants(focus_) || std::ranges::any_of(attended_, wants);
}

std::map<Pid, std::vector<cl_thread>> TracedProcesses::list_for_looks() {
  std::map<Pid, std::vector<cl_thread>> rows;
  std::vector<Pid> pids;
  for (auto& [pid, process] : processes_) {
    if (!process.wants_looks()) continue;
    pids.push_back(pid);
    rows[pid];
  }
  probe_.list_threads_of(pids, [&](const cl_thread& row) {
    const auto own = rows.find(static_cast<Pid>(row.pid));
    if (own != rows.end() && own->second.size() < kMostThreads) own->second.push_back(row);
  });
  return rows;
}

void TracedProcesses::look() {
  bool unsure = false;
  for (const auto& [pid, rows] : list_for_looks()) unsure |= process(pid).look(rows);
  if (!unsure) return;
  for (const auto& [pid, rows] : list_for_looks()) process(pid).check_look(rows);
}

void TracedProcesses::harvest() {
  probe_.harvest([&](const cl_tally& tally) {
    const auto pid = static_cast<Pid>(tally.key.is.pid);
    if (pid == self_) return;
    if (tally.key.is.kind == CL_OTHERS_SAMPLES) {
      rivals_.add_samples(pid, tally.count);
    } else {
      process(pid).add_tally(tally);
    }
  });
}

void TracedProcesses::settle_brief(const Brief& brief, Snapshot& snapshot) const {
  std::map<Pid, ProcessSlice*> guardians;
  ProcessSlice* busiest = nullptr;
  Count most = 0;
  for (ProcessSlice& slice : snapshot.processes) {
    const auto count = brief.guardians.find(slice.pid);
    if (count == brief.guardians.end()) continue;
    guardians[slice.pid] = &slice;
    if (count->second >= kManyBrief) slice.notes.emplace_back(kBriefProcessesNote);
    if (count->second <= most) continue;
    most = count->second;
    busiest = &slice;
  }
  for (const ProcessSlice& slice : brief.unborn) {
    const auto parent = guardians.find(slice.parent);
    if (parent != guardians.end()) {
      adopt_brief_process(*parent->second, slice);
    } else if (options_.combined && busiest != nullptr) {
      adopt_brief_process(*busiest, slice);  // all end up in one report anyway
    }
  }
  for (const auto& [pid, slice] : guardians) estimate_brief_time(*slice, snapshot.sample_period);
  if (options_.combined && brief.unread >= kManyBrief && most < kManyBrief &&
      !snapshot.processes.empty()) {
    snapshot.processes.front().notes.emplace_back(kBriefProcessesNote);
  }
}

void TracedProcesses::share_attention(const Snapshot& snapshot) {
  const bool affordable = budget_.has_any();
  std::vector<Attention::Candidate> candidates;
  for (const ProcessSlice& slice : snapshot.processes) {
    const auto lives = [](const ThreadSlice& thread) {
      return thread.state != ThreadState::exited;
    };
    if (slice.exited || slice.narrow || std::ranges::count_if(slice.threads, lives) < 2) continue;
    double wakeups = 0;
    for (const ThreadSlice& thread : slice.threads) wakeups += thread.voluntary;
    candidates.push_back({slice.pid, snapshot.seconds > 0 ? wakeups / snapshot.seconds : 0,
                          process(slice.pid).is_readable()});
  }
  const std::set<Pid> before = std::exchange(
      attended_, attention_.choose(candidates, snapshot.start + snapshot.seconds, affordable));
  for (const Pid pid : before) update_focus(pid);
  for (const Pid pid : attended_) update_focus(pid);
}

void TracedProcesses::take(Snapshot& snapshot) {
  budget_.earn(snapshot.seconds);
  snapshot.processes = std::exchange(replaced_, {});
  snapshot.processes.reserve(snapshot.processes.size() + processes_.size());
  samples_in_focus_ = 0;
  Brief brief;
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    TracedProcess::Leftovers leftovers;
    ProcessSlice slice = entry->second.take(snapshot.seconds, leftovers);
    if (entry->second.in_focus()) samples_in_focus_ += slice.samples.size();
    entry = slice.exited ? processes_.erase(entry) : std::next(entry);
    // Its id may be used again, by a process that nobody chose.
    if (slice.exited) std::erase(options_.pids, slice.pid);
    if (slice.born == 0) {
      brief.unborn.push_back(std::move(slice));
      continue;
    }
    lost_.undecoded += leftovers.undecoded;
    brief.unread += leftovers.unread;
    if (leftovers.brief_processes > 0) brief.guardians[slice.pid] = leftovers.brief_processes;
    snapshot.processes.push_back(std::move(slice));
  }
  settle_brief(brief, snapshot);
  rivals_.name_in_snapshot(snapshot);
  if (!options_.combined) share_attention(snapshot);
  snapshot.lost = std::exchange(lost_, {});
  snapshot.lost += probe_.take_losses();
}

}  // namespace conclevel
