#include "src/cli/delivery.h"

#include <fmt/core.h>
#include <unistd.h>

#include "conclevel/view/folded.h"
#include "conclevel/view/json.h"
#include "conclevel/view/prometheus.h"
#include "conclevel/view/text.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"

namespace conclevel {
namespace {

std::string formatted(const Report& report, Format format, int fd) {
  switch (format) {
    case Format::json:
      return to_json(report);
    case Format::folded:
      return to_folded(report);
    case Format::prometheus:
      return to_prometheus(report);
    case Format::text:
      break;
  }
  return to_text(report, style_for(fd));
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

Delivery::Delivery(ReportOptions options, int stream)
    : options_(std::move(options)), stream_(stream) {
  if (options_.output == "-") {
    stream_ = STDOUT_FILENO;
  } else if (!options_.output.empty()) {
    file_.emplace(options_.output, OutputFile::Policy{});
  }
}

bool Delivery::write(const Report& report) {
  Fd file = file_ ? file_->begin() : Fd();
  const int fd = file ? file.get() : stream_;
  // A network file system may report a full disk only on close.
  if (write_all(fd, formatted(report, options_.format, fd)) &&
      (!file || close(file.release()) == 0)) {
    return true;
  }
  const Error error = write_error(file_                 ? file_->path()
                                  : fd == STDOUT_FILENO ? "standard output"
                                                        : "standard error");
  // The trace may not be repeatable, so the report is shown instead of lost.
  if (file_) write_all(stream_, formatted(report, options_.format, stream_));
  print_message(error.what());
  return false;
}

int Delivery::deliver(const Report& report) {
  if (!write(report)) return kExitFailed;
  if (options_.max_level && !passes_gate(report, *options_.max_level)) return kExitAboveLevel;
  return kExitDone;
}

}  // namespace conclevel
