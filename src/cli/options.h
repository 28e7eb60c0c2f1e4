#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "conclevel/model/basics.h"

// What a command line asks for, checked and converted.
namespace conclevel {

enum class Format { text, json, folded, prometheus };

// How a report is delivered: attach, run and report.
struct ReportOptions {
  Format format = Format::text;
  std::string output;  // empty for the command's usual stream
  std::optional<int> max_level;
};

// How a trace is taken: attach, run and top.
struct TraceOptions {
  std::string record;
  bool force = false;
  bool exact = false;
  double overhead = 0.02;
  bool debuginfod = false;
  bool verbose = false;
};

struct AttachCommand {
  std::optional<Pid> pid;
  std::string cgroup;
  bool children = false;
  double seconds = 3;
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
  std::vector<Pid> pids;
  std::string cgroup;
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
  bool json = false;
};

struct CalibrateCommand {
  std::vector<std::string> only;  // parts of "NAME:CASE"
  bool all = false;
  bool json = false;
  bool save = true;
  double seconds = 0.7;
  bool verbose = false;
};

struct DoctorCommand {
  bool json = false;
  bool verbose = false;
};

// --help and --version.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<PrintCommand, AttachCommand, RunCommand, TopCommand, ReportCommand,
                             DiffCommand, CalibrateCommand, DoctorCommand>;

// `words` excludes the program's name. Throws UsageError.
Command parse_arguments(std::vector<std::string> words);

}  // namespace conclevel
