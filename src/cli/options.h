#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "conclevel/calibrate/options.h"
#include "conclevel/model/basics.h"
#include "conclevel/trace/options.h"
#include "src/cli/formats.h"

// What a command line asks for, checked and converted.
namespace conclevel {

// How a report is delivered: attach, run, report and diff.
struct ReportOptions {
  const Format* format = formats().data();
  std::string output;  // empty for the command's usual stream
  std::optional<int> max_level;
};

struct AttachCommand {
  TargetOptions targets;
  double seconds = kUsualTraceSeconds;
  TraceOptions trace;
  ReportOptions report;
};

struct RunCommand {
  std::vector<std::string> argv;
  std::optional<double> seconds;  // empty: until the command ends
  bool as_root = false;
  TraceOptions trace;
  ReportOptions report;
};

struct TopCommand {
  TargetOptions targets;
  double interval = 1;
  bool batch = false;
  bool json = false;
  std::optional<int> count;
  std::string replay;
  std::optional<int> when_level;
  std::string prometheus;
  TraceOptions trace;
};

struct ReportCommand {
  std::string recording;
  std::optional<Pid> pid;
  ReportOptions report;
};

struct DiffCommand {
  std::string before;
  std::string after;
  std::optional<Throughputs> throughputs;
  ReportOptions report;
};

struct CalibrateCommand {
  calibration::Options options;
  bool json = false;
};

struct DoctorCommand {
  bool json = false;
  bool verbose = false;
};

// --help, --version and the like.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<PrintCommand, AttachCommand, RunCommand, TopCommand, ReportCommand,
                             DiffCommand, CalibrateCommand, DoctorCommand>;

// `words` excludes the program's name. Throws UsageError.
Command parse_arguments(std::vector<std::string> words);

}  // namespace conclevel
