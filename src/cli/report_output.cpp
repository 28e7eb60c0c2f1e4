#include "src/cli/report_output.h"

#include <fmt/format.h>
#include <unistd.h>

#include "conclevel/system/console.h"
#include "src/cli/commands.h"

namespace conclevel {
namespace {

bool garbles(const Format& format, int fd) {
  return format.binary && isatty(fd) != 0;
}

bool passes_gate(const Report& report, int max_level) {
  if (report.state == State::idle || (report.level && *report.level <= max_level)) return true;
  print_message(report.level
                    ? fmt::format("level {} is above --max-level {}", *report.level, max_level)
                    : fmt::format("the state '{}' has no level, so it does not pass --max-level {}",
                                  name_of(report.state), max_level));
  return false;
}

}  // namespace

ReportOutput::ReportOutput(ReportOptions options, int stream)
    : options_(std::move(options)), stream_(stream) {
  if (options_.output == "-") {
    stream_ = STDOUT_FILENO;
  } else if (!options_.output.empty()) {
    file_.emplace(options_.output, OutputFile::Policy{});
  }
  if (!file_ && garbles(*options_.format, stream_)) {
    throw UsageError(fmt::format("--format {} is binary; add -o FILE", options_.format->name));
  }
}

bool ReportOutput::write_rendered(const std::function<std::string(const Style&)>& render) {
  try {
    if (file_) {
      file_->write(render(style_for(file_->fd())));
    } else if (!write_all(stream_, render(style_for(stream_)))) {
      throw write_error(stream_ == STDOUT_FILENO ? "standard output" : "standard error");
    }
    return true;
  } catch (const Error& error) {
    // The trace may not be repeatable, so the report is shown instead of lost.
    if (file_ && !garbles(*options_.format, stream_))
      write_all(stream_, render(style_for(stream_)));
    print_message(error.what());
    return false;
  }
}

int ReportOutput::write(const Report& report) {
  const auto render = [&](const Style& style) { return options_.format->report(report, style); };
  if (!write_rendered(render)) return kExitFailed;
  if (options_.max_level && !passes_gate(report, *options_.max_level)) return kExitAboveLevel;
  return kExitDone;
}

int ReportOutput::write_diff(const Comparison& comparison) {
  const auto render = [&](const Style& style) { return options_.format->diff(comparison, style); };
  return write_rendered(render) ? kExitDone : kExitFailed;
}

}  // namespace conclevel
