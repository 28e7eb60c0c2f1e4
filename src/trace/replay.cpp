#include "conclevel/trace/replay.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "conclevel/system/console.h"

namespace conclevel {
namespace {

// Slices are of uneven length, so a refresh that is nearly due is taken as due.
constexpr double kNearlyDue = 0.9;

Pid costliest_process(const std::string& path) {
  require_rereadable(path);
  RefreshReader refreshes(path, 1);
  std::map<Pid, std::pair<double, double>> costs;  // time lost, then CPU time
  while (const auto overview = refreshes.next()) {
    for (const ProcessView& process : overview->processes) {
      const Report& report = process.report;
      costs[report.pid].first += report.impact.value_or(0) * report.active;
      costs[report.pid].second += report.cpu;
    }
  }
  if (costs.empty()) throw empty_recording_error(path, refreshes.note());
  const auto cheaper = [](const auto& a, const auto& b) { return a.second < b.second; };
  const Pid pid = std::max_element(costs.begin(), costs.end(), cheaper)->first;
  if (costs.size() > 1) {
    print_message(
        fmt::format("{} holds {} processes; taking the costliest, {} (report -p picks another)",
                    path, costs.size(), pid));
  }
  return pid;
}

// Narrows snapshots to the lifetime of the first process that has an id.
class ProcessFilter {
 public:
  explicit ProcessFilter(Pid pid) : pid_(pid) {}

  // False for a snapshot outside that lifetime.
  bool narrow(Snapshot& snapshot) {
    if (exited_) return false;
    const auto other = [&](const ProcessSlice& process) {
      return process.pid != pid_ || (born_ && process.born != *born_);
    };
    // The hardware counts for all the traced processes together.
    if (std::erase_if(snapshot.processes, other) > 0) snapshot.counters.reset();
    // With --when-level, its exit may have fallen between two episodes.
    if (snapshot.processes.empty()) return false;
    born_ = snapshot.processes.front().born;
    exited_ = snapshot.processes.front().exited;
    return true;
  }

 private:
  Pid pid_;
  std::optional<Count> born_;
  bool exited_ = false;
};

}  // namespace

TraceInfo per_process(TraceInfo info) {
  info.combined = false;
  return info;
}

void keep_processes(Overview& overview, const std::vector<Pid>& pids) {
  if (pids.empty()) return;
  std::erase_if(overview.processes, [&](const ProcessView& process) {
    return std::count(pids.begin(), pids.end(), process.report.pid) == 0;
  });
}

Error empty_recording_error(const std::string& path, const std::string& note) {
  return Error{path + (note.empty() ? " holds no snapshot; with --when-level, that means that no "
                                      "process reached the level"
                                    : " was cut short before its first snapshot; record again")};
}

Error absent_process_error(const std::string& path, Pid pid) {
  return Error{
      fmt::format("{0} holds no process {1}; conclevel top -b --replay {0} lists them", path, pid)};
}

void require_rereadable(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
    throw Error(path + " has to be read more than once; copy it to a regular file");
  }
}

Report report_on_recording(const std::string& path, std::optional<Pid> pid, bool for_gate) {
  RecordingReader reader(path);
  TraceInfo info = reader.info();
  if (!pid && !info.combined) pid = costliest_process(path);
  std::optional<ProcessFilter> filter;
  if (pid) {
    filter.emplace(*pid);
    info.pid = *pid;
    info.combined = true;
  }

  Analyzer analyzer(info);
  size_t read = 0;
  size_t used = 0;
  while (auto entry = reader.next()) {
    auto* snapshot = std::get_if<Snapshot>(&*entry);
    if (snapshot == nullptr) continue;
    ++read;
    if (filter && !filter->narrow(*snapshot)) continue;
    ++used;
    analyzer.add(*snapshot);
  }
  if (for_gate && reader.joined()) {
    throw Error(path +
                " holds several recordings, and --max-level would see only the first; "
                "give it each file by itself");
  }
  if (read == 0) throw empty_recording_error(path, reader.note());
  if (used == 0) throw absent_process_error(path, info.pid);

  Report report = analyzer.report();
  if (!reader.note().empty()) {
    report.notes.push_back(reader.note());
    print_message(path + ": " + reader.note());  // not every format has notes
  }
  return report;
}

RefreshReader::RefreshReader(const std::string& path, double interval)
    : reader_(path), monitor_(per_process(reader_.info())), interval_(interval) {}

std::optional<Overview> RefreshReader::next() {
  const bool marked = !reader_.info().combined;
  size_t snapshots = 0;
  double seconds = 0;
  bool due = false;
  while (!due) {
    const auto entry = reader_.next();
    if (!entry) break;
    if (const auto* snapshot = std::get_if<Snapshot>(&*entry)) {
      monitor_.add(*snapshot);
      ++snapshots;
      seconds += snapshot->seconds;
      due = !marked && seconds >= kNearlyDue * interval_;
    } else {
      due = snapshots > 0;
    }
  }
  // `top` never showed the refresh that it was stopped in, so that is kept only as a last resort.
  if (snapshots == 0 || (!due && marked && position_ > 0)) return std::nullopt;
  ++position_;
  return monitor_.refresh();
}

}  // namespace conclevel
