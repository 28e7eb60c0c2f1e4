#pragma once

#include <optional>
#include <string>

#include "conclevel/analysis/analyzer.h"
#include "conclevel/base/error.h"
#include "conclevel/store/recording.h"

// Recordings, through the same analysis as a live trace.
namespace conclevel {

// One report on a whole recording, or on one process in it. For a recording of `top`, that is by
// default the process that lost the most time. For a gate, which must not pass on a part, it throws
// Error if the file holds several recordings.
Report report_on_recording(const std::string& path, std::optional<Pid> pid, bool for_gate = false);

// A recording as the refreshes of `top`, in order.
class RefreshReader {
 public:
  // A recording of attach or run has no refreshes, and is cut into ones of `interval` seconds.
  RefreshReader(const std::string& path, double interval);

  std::optional<Overview> next();
  // How many have been read.
  size_t position() const { return position_; }
  // After the end: RecordingReader::note().
  const std::string& note() const { return reader_.note(); }

 private:
  RecordingReader reader_;
  Monitor monitor_;
  double interval_;
  size_t position_ = 0;
};

// What a Monitor needs, to give each process of any recording a report of its own.
TraceInfo per_process(TraceInfo info);
// Drops the processes that are not in `pids`, unless that is empty.
void keep_processes(Overview& overview, const std::vector<Pid>& pids);

// For a recording without a snapshot. `note` is its reader's.
Error empty_recording_error(const std::string& path, const std::string& note);
Error absent_process_error(const std::string& path, Pid pid);
// Throws Error if the path is a pipe or a device, which cannot be read twice.
void require_rereadable(const std::string& path);

}  // namespace conclevel
