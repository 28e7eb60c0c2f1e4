#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <set>

#include "conclevel/base/units.h"
#include "conclevel/export/json.h"
#include "conclevel/export/prometheus.h"
#include "conclevel/system/console.h"
#include "conclevel/system/signals.h"
#include "conclevel/trace/choose.h"
#include "conclevel/trace/live_feed.h"
#include "conclevel/trace/replay.h"
#include "conclevel/trace/replay_feed.h"
#include "conclevel/trace/trace.h"
#include "conclevel/view/batch.h"
#include "src/cli/commands.h"

namespace conclevel {
namespace {

bool in_batch_mode(const TopCommand& command) {
  return command.batch || command.json || !command.prometheus.empty() ||
         isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0;
}

// Prints refreshes, and keeps the file of --prometheus up to date.
class BatchOutput {
 public:
  explicit BatchOutput(const TopCommand& command) : command_(command) {
    if (!command.prometheus.empty()) check_replaceable(command.prometheus);
  }

  void write(const Overview& overview, const std::function<bool()>& give_up) {
    ++written_;
    if (!command_.prometheus.empty()) export_metrics(overview);
    print_output(
        command_.json ? to_json_lines(overview) : to_batch(overview, style_for(STDOUT_FILENO)),
        give_up);
  }
  bool wants_more() const { return !command_.count || written_ < *command_.count; }
  bool failing() const { return failing_; }

 private:
  // A service should outlast a disk that is full for a while, and say so once.
  void export_metrics(const Overview& overview) {
    try {
      replace_file(command_.prometheus, to_prometheus(overview), 0644);
      failing_ = false;
    } catch (const Error& error) {
      if (!failing_) print_message(error.what());
      failing_ = true;
    }
  }

  const TopCommand& command_;
  long written_ = 0;
  bool failing_ = false;
};

// A full screen has no place for a message, so a recording that fails ends it.
class ScreenFeed : public LiveFeed {
 public:
  ScreenFeed(const CaptureOptions& options, Recorder& recorder, double interval)
      : LiveFeed(options, recorder, interval), watched_(recorder) {}

  std::optional<Overview> advance(const std::function<bool()>& interrupted, int wake_fd) override {
    if (!watched_.failure().empty()) throw Error(watched_.failure());
    return LiveFeed::advance(interrupted, wake_fd);
  }

 private:
  const Recorder& watched_;
};

void show_on_screen(Feed& feed, const TopCommand& command, std::string source, std::string notice) {
  const auto count = static_cast<size_t>(command.count.value_or(0));
  const auto last = run_tui(feed, {command.interval, count, std::move(source), std::move(notice)});
  if (last) print_output(to_batch(*last, style_for(STDOUT_FILENO)));
}

int top_on_screen(const TopCommand& command, const CaptureOptions& options, Recorder& recorder) {
  std::string source = options.cgroup;
  if (source.empty() && !options.pids.empty()) {
    source = fmt::format("pid {}", fmt::join(options.pids, ","));
  }
  ScreenFeed feed(options, recorder, command.interval);
  if (!stop_requested()) {
    show_on_screen(feed, command, source, fmt::to_string(fmt::join(feed.notes(), " ")));
  }
  recorder.finish();
  return report_recording_failure(recorder) ? kExitFailed : kExitDone;
}

int top_in_batches(const TopCommand& command, const CaptureOptions& options, Recorder& recorder) {
  BatchOutput output(command);
  catch_suspend_signal();
  LiveFeed feed(options, recorder, command.interval);
  for (const std::string& note : feed.notes()) print_message(note);
  const auto obey_signals = [&] {
    if (suspend_requested()) {
      feed.rest();
      suspend_self();
    }
    return stop_requested();
  };
  bool recording_failed = false;
  while (output.wants_more() && !feed.finished() && !obey_signals()) {
    const Overview* overview =
        feed.next([] { return stop_requested() || suspend_requested(); }, -1);
    if (overview != nullptr) output.write(*overview, obey_signals);
    recording_failed = recording_failed || report_recording_failure(recorder);
  }
  recorder.finish();
  recording_failed = recording_failed || report_recording_failure(recorder);
  return recording_failed || output.failing() ? kExitFailed : kExitDone;
}

int top_live(const TopCommand& command) {
  // A refresh gets as much as a second of `attach` does.
  CaptureOptions options = capture_options(command.trace, kUsualTraceSeconds * command.interval);
  add_targets(options, command.targets);
  options.combined = false;

  catch_stop_signals();  // before there is a file to leave half made
  Recorder recorder(command.trace, command.when_level);
  recorder.refuse_same_file(command.prometheus);
  const int status = in_batch_mode(command) ? top_in_batches(command, options, recorder)
                                            : top_on_screen(command, options, recorder);
  if (command.when_level && recorder.failure().empty()) {
    print_message(fmt::format("{} holds {} at level {} or above", command.trace.record,
                              counted(recorder.episodes(), "episode"), *command.when_level));
  }
  return status;
}

int top_replayed(const TopCommand& command) {
  if (!in_batch_mode(command)) {
    ReplayFeed feed(command.replay, command.interval, command.targets.pids);
    show_on_screen(feed, command, command.replay, feed.note());
    return kExitDone;
  }
  refuse_to_overwrite(command.replay, command.prometheus);
  BatchOutput output(command);
  RefreshReader refreshes(command.replay, command.interval);
  std::set<Pid> unseen(command.targets.pids.begin(), command.targets.pids.end());
  while (output.wants_more()) {
    auto overview = refreshes.next();
    if (!overview) break;
    keep_processes(*overview, command.targets.pids);
    for (const ProcessView& process : overview->processes) unseen.erase(process.report.pid);
    output.write(*overview, [] { return false; });
  }
  if (refreshes.position() == 0) throw empty_recording_error(command.replay, refreshes.note());
  if (output.wants_more() && !unseen.empty()) {
    throw absent_process_error(command.replay, *unseen.begin());
  }
  if (!refreshes.note().empty()) print_message(command.replay + ": " + refreshes.note());
  return output.failing() ? kExitFailed : kExitDone;
}

}  // namespace

int execute(const TopCommand& command) {
  return command.replay.empty() ? top_live(command) : top_replayed(command);
}

}  // namespace conclevel
