#pragma once

#include <functional>
#include <optional>

#include "conclevel/model/report.h"
#include "conclevel/store/episodes.h"
#include "conclevel/system/output_file.h"
#include "conclevel/trace/options.h"

namespace conclevel {

// --record. Without that option it does nothing. Once it has begun, a failure ends the recording
// and not the trace.
class Recorder {
 public:
  // Opens the file, or throws Error.
  explicit Recorder(const TraceOptions& options, std::optional<int> when_level = std::nullopt);

  // Throws UsageError if `path`, another output, is the same file.
  void refuse_same_file(const std::string& path) const;
  void begin(const TraceInfo& info);
  void append(const Snapshot& snapshot);
  void mark_refresh(const Overview& overview);
  void finish();

  // Why the recording ended early; empty if it did not.
  const std::string& failure() const { return failure_; }
  Count episodes() const { return episodes_ ? episodes_->episodes() : 0; }

 private:
  void attempt(const std::function<void()>& step);

  std::optional<int> when_level_;
  std::optional<OutputFile> file_;
  std::optional<RecordingWriter> writer_;
  std::optional<EpisodeBuffer> episodes_;
  std::string failure_;
};

}  // namespace conclevel
