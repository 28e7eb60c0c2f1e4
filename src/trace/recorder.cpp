#include "conclevel/trace/recorder.h"

#include <algorithm>

namespace conclevel {
namespace {

// A deadlock has no level, and is what someone who records at night most wants to catch.
bool reaches_level(const Report& report, int level) {
  if (report.state == State::deadlock || report.state == State::stuck) return true;
  return report.level && *report.level >= level;
}

}  // namespace

Recorder::Recorder(const TraceOptions& options, std::optional<int> when_level)
    : when_level_(when_level) {
  if (options.record.empty()) return;
  file_.emplace(options.record, OutputFile::Policy{.overwrite = options.force, .secret = true});
}

void Recorder::refuse_same_file(const std::string& path) const {
  if (file_ && file_->is(path)) {
    throw UsageError(path + " is named for two outputs; give the recording a file of its own");
  }
}

void Recorder::attempt(const std::function<void()>& step) {
  if (!file_ || !failure_.empty()) return;
  try {
    step();
  } catch (const Error& error) {
    failure_ = file_->path() + ": " + error.what();
  }
}

void Recorder::begin(const TraceInfo& info) {
  attempt([&] {
    writer_.emplace(file_->begin(), info);
    if (when_level_) episodes_.emplace(*writer_);
  });
}

void Recorder::append(const Snapshot& snapshot) {
  attempt([&] { episodes_ ? episodes_->append(snapshot) : writer_->append(snapshot); });
}

void Recorder::mark_refresh(const Overview& overview) {
  attempt([&] {
    if (!episodes_) return writer_->mark_refresh();
    const auto in_episode = [&](const ProcessView& process) {
      return !process.exited && reaches_level(process.report, *when_level_);
    };
    episodes_->mark_refresh(
        std::any_of(overview.processes.begin(), overview.processes.end(), in_episode));
  });
}

void Recorder::finish() {
  attempt([&] { writer_->finish(); });
}

}  // namespace conclevel
