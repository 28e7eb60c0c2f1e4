#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "conclevel/base/error.h"
#include "src/cli/grammar.h"
#include "src/cli/options.h"
#include "src/cli/values.h"

namespace conclevel {
namespace {

constexpr double kShortestTrace = 0.01;
constexpr double kShortestRefresh = 0.1;

using Words = Grammar::Words;

void add_output_options(Grammar& grammar, ReportOptions& options, FormatsOf kind) {
  grammar.flag("--json", "the same as --format json",
               [&options, kind] { options.format = parse_format("json", kind); });
  grammar.option("--format", "FORMAT", one_of(format_names(kind)).c_str(),
                 [&options, kind](const auto& word) { options.format = parse_format(word, kind); });
  grammar.path("-o,--output", "FILE", "write the report here (-: standard output)", options.output);
}

void add_report_options(Grammar& grammar, ReportOptions& options) {
  add_output_options(grammar, options, FormatsOf::report);
  grammar.option("--max-level", "N", "exit with status 3 above this level",
                 [&](const auto& word) { options.max_level = parse_level(word); });
}

// --format is applied after --json, so they conflict if the result is not JSON.
void check_report_options(const Grammar& grammar, const ReportOptions& options) {
  if (options.format->name != std::string_view("json")) grammar.exclude("--json", "--format");
}

void add_trace_options(Grammar& grammar, TraceOptions& options) {
  grammar.path("--record", "FILE", "keep the evidence, for report, diff and replay",
               options.record);
  grammar.flag("--force", "let --record overwrite a file", options.force);
  grammar.flag("--exact", "count every call and switch, whatever it costs", options.exact);
  grammar.option("--overhead", "PERCENT", "the budget for slowing the target (default 2)",
                 [&](const auto& word) { options.overhead = parse_overhead(word); });
  grammar.flag("--debuginfod", "fetch debug information from DEBUGINFOD_URLS", options.debuginfod);
  grammar.flag("-v,--verbose", "show libbpf's and the verifier's messages", options.verbose);
}

Command parse_attach(Grammar& grammar, const Words& words) {
  AttachCommand command;
  grammar.option("-d,--duration", "SECONDS", "how long to trace (default 3)",
                 [&](const auto& word) { command.seconds = parse_duration(word, kShortestTrace); });
  grammar.flag("--children", "include descendants, present and future", command.children);
  grammar.path("--cgroup", "DIR", "trace the processes in this cgroup and below", command.cgroup);
  add_report_options(grammar, command.report);
  add_trace_options(grammar, command.trace);
  const Words operands = grammar.parse(words, 0, 1);
  if (!operands.empty()) command.pid = parse_pid(operands[0]);
  if (!command.pid && command.cgroup.empty()) grammar.reject("attach needs a PID or --cgroup");
  check_report_options(grammar, command.report);
  grammar.exclude("--exact", "--overhead");
  return command;
}

Command parse_run(Grammar& grammar, const Words& words) {
  RunCommand command;
  bool children = true;
  grammar.option("-d,--duration", "SECONDS", "report after this long, and let it run on",
                 [&](const auto& word) { command.seconds = parse_duration(word, kShortestTrace); });
  grammar.flag("--as-root", "under sudo, run the command as root", command.as_root);
  grammar.flag("--children", "include descendants (always on)", children);
  add_report_options(grammar, command.report);
  add_trace_options(grammar, command.trace);
  grammar.stop_at_operand();
  command.argv = grammar.parse(words, 1, SIZE_MAX, "a command");
  check_report_options(grammar, command.report);
  grammar.exclude("--exact", "--overhead");
  return command;
}

Command parse_top(Grammar& grammar, const Words& words) {
  TopCommand command;
  grammar.list("-p,--pid", "PID", "only these processes; repeat it, or use commas",
               [&](const auto& word) { command.pids.push_back(parse_pid(word)); });
  grammar.path("--cgroup", "DIR", "only the processes in this cgroup and below", command.cgroup);
  grammar.option(
      "-d,--delay", "SECONDS", "the time between refreshes (default 1)",
      [&](const auto& word) { command.interval = parse_duration(word, kShortestRefresh); });
  grammar.flag("-b,--batch", "print each refresh; automatic when piped", command.batch);
  grammar.option("-n,--iterations", "COUNT", "stop after this many refreshes",
                 [&](const auto& word) { command.count = parse_count(word); });
  grammar.flag("--json", "batch, with one report a line", command.json);
  grammar.path("--prometheus", "FILE", "batch, and keep metrics in this file", command.prometheus);
  grammar.path("--replay", "FILE", "show a recording instead of tracing", command.replay);
  grammar.option("--when-level", "N", "record only around episodes at or above N",
                 [&](const auto& word) { command.when_level = parse_level(word); });
  add_trace_options(grammar, command.trace);
  grammar.parse(words);
  for (const char* live : {"--cgroup", "--record", "--exact", "--overhead", "--debuginfod"}) {
    grammar.exclude("--replay", live);
  }
  grammar.need("--when-level", "--record");
  grammar.exclude("--exact", "--overhead");
  return command;
}

Command parse_report(Grammar& grammar, const Words& words) {
  ReportCommand command;
  grammar.option("-p,--pid", "PID", "only this process of the recording",
                 [&](const auto& word) { command.pid = parse_pid(word); });
  add_report_options(grammar, command.report);
  command.recording = parse_path(grammar.parse(words, 1, 1, "a recording")[0]);
  check_report_options(grammar, command.report);
  return command;
}

Command parse_diff(Grammar& grammar, const Words& words) {
  DiffCommand command;
  add_output_options(grammar, command.report, FormatsOf::diff);
  const Words operands = grammar.parse(words, 2, 2, "two recordings");
  command.before = parse_path(operands[0]);
  command.after = parse_path(operands[1]);
  check_report_options(grammar, command.report);
  return command;
}

Command parse_calibrate(Grammar& grammar, const Words& words) {
  CalibrateCommand command;
  calibration::Options& options = command.options;
  grammar.flag("--all", "run every family, not only the counters", options.all);
  grammar.list("--only", "TEXT", "run only the cases with this in their names",
               [&](const auto& word) { options.only.push_back(word); });
  grammar.option(
      "-d,--duration", "SECONDS", "how long to trace each case (default 0.7)",
      [&](const auto& word) { options.seconds = parse_duration(word, kShortestRefresh); });
  grammar.flag("--no-save", "leave the profile as it is", [&] { options.save = false; });
  grammar.flag("--json", "print one JSON object", command.json);
  grammar.flag("-v,--verbose", "show libbpf's and the verifier's messages", options.verbose);
  grammar.parse(words);
  grammar.exclude("--all", "--only");
  return command;
}

Command parse_doctor(Grammar& grammar, const Words& words) {
  DoctorCommand command;
  grammar.flag("--json", "print one JSON object", command.json);
  grammar.flag("-v,--verbose", "show libbpf's and the verifier's messages", command.verbose);
  grammar.parse(words);
  return command;
}

struct CommandSyntax {
  const CommandHelp& help;
  Command (*parse)(Grammar&, const Words&);
};

const std::array<CommandSyntax, 7> kSyntax{{{kAttachHelp, parse_attach},
                                            {kRunHelp, parse_run},
                                            {kTopHelp, parse_top},
                                            {kReportHelp, parse_report},
                                            {kDiffHelp, parse_diff},
                                            {kCalibrateHelp, parse_calibrate},
                                            {kDoctorHelp, parse_doctor}}};

const CommandSyntax* syntax_of(const std::string& name) {
  const auto* found = std::find_if(kSyntax.begin(), kSyntax.end(),
                                   [&](const auto& syntax) { return name == syntax.help.name; });
  return found == kSyntax.end() ? nullptr : found;
}

}  // namespace

Command parse_arguments(Words words) {
  if (words.empty()) throw UsageError("no PID or command was given; see conclevel --help");
  if (words[0] == "help" && words.size() > 1) words = {words[1], "--help"};
  const std::string first = words[0];
  if (first == "-h" || first == "--help" || first == "help") return PrintCommand{kGeneralHelp};
  if (first == "-V" || first == "--version") {
    return PrintCommand{"conclevel " CONCLEVEL_VERSION "\n"};
  }

  const CommandSyntax* syntax = syntax_of(first);
  if (syntax != nullptr) {
    words.erase(words.begin());
  } else if (std::isalpha(first[0] & 0xff) != 0) {
    throw UsageError(
        fmt::format("'{}' is neither a process id nor a command; see conclevel --help, or find the "
                    "id with pgrep",
                    first));
  } else {
    syntax = syntax_of("attach");
  }
  try {
    Grammar grammar(syntax->help);
    return syntax->parse(grammar, words);
  } catch (const HelpRequested& help) {
    return PrintCommand{help.text};
  }
}

}  // namespace conclevel
