#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "conclevel/base/error.h"
#include "conclevel/trace/choose.h"
#include "src/cli/grammar.h"
#include "src/cli/options.h"
#include "src/cli/values.h"

namespace conclevel {
namespace {

constexpr double kShortestTrace = 0.01;
constexpr double kShortestRefresh = 0.1;

using Words = Grammar::Words;

Value chosen_from(const char* placeholder, std::function<Words()> list) {
  return {placeholder, Value::word, [list = std::move(list)](const auto&) { return list(); }};
}

Value a_file() {
  return {"FILE", Value::file};
}
Value a_level() {
  return chosen_from("N", [] { return Words{"0", "1", "2", "3", "4", "5"}; });
}

bool looks_like_pid(const std::string& word) {
  return word.find_first_not_of("-0123456789") == std::string::npos;
}

Words ids_or_names(const std::string& typed) {
  return !typed.empty() && looks_like_pid(typed) ? running_ids() : running_names();
}

void add_output_options(Grammar& grammar, ReportOptions& options, FormatsOf kind) {
  grammar.flag("--json", "the same as --format json",
               [&options, kind] { options.format = parse_format("json", kind); });
  grammar.option("--format", chosen_from("FORMAT", [kind] { return format_names(kind); }),
                 "print " + one_of(format_names(kind)),
                 [&options, kind](const auto& word) { options.format = parse_format(word, kind); });
  grammar
      .path("-o,--output", a_file(), "write the report here (-: standard output)", options.output)
      .explain("An existing file is replaced, unless the report cannot be written.");
}

void add_report_options(Grammar& grammar, ReportOptions& options) {
  add_output_options(grammar, options, FormatsOf::report);
  grammar
      .option("--max-level", a_level(), "exit with status 3 above this level",
              [&](const auto& word) { options.max_level = parse_level(word); })
      .explain("An idle process passes; the other states without a level do not.");
}

// --format is applied after --json, so they conflict if the result is not JSON.
void check_report_options(const Grammar& grammar, const ReportOptions& options) {
  if (options.format->name != std::string_view("json")) grammar.exclude("--json", "--format");
}

void add_trace_options(Grammar& grammar, TraceOptions& options) {
  grammar
      .path("--record", a_file(), "keep the evidence, for report, diff and replay", options.record)
      .explain("The file is new, has mode 0600, and holds resolved names.");
  grammar.flag("--force", "let --record overwrite a file", options.force);
  grammar.flag("--exact", "count every call and switch, whatever it costs", options.exact);
  grammar
      .option("--overhead", {"PERCENT"},
              "the budget for slowing the target (default 1; 2 if brief)",
              [&](const auto& word) { options.overhead = parse_overhead(word); })
      .explain("From 0.1 to 100.");
  grammar.flag("--debuginfod", "fetch debug information from DEBUGINFOD_URLS", options.debuginfod)
      .explain("Nothing else uses the network.");
  grammar.flag("-v,--verbose", "show libbpf's and the verifier's messages", options.verbose);
}

void add_cgroup_options(Grammar& grammar, TargetOptions& targets) {
  grammar
      .option("--unit", chosen_from("NAME", running_units),
              "trace the processes of this systemd unit",
              [&](const auto& word) { targets.unit = parse_name(word); })
      .explain("The ending .service may be left out.");
  grammar
      .option("--container", chosen_from("ID", running_containers),
              "trace the container whose id begins so",
              [&](const auto& word) { targets.container = parse_name(word); })
      .explain("It is found from the names of cgroups; no daemon is asked.");
  grammar.path("--cgroup", {"DIR", Value::folder}, "trace the processes in this cgroup and below",
               targets.cgroup);
}

void check_cgroup_options(const Grammar& grammar) {
  grammar.exclude("--unit", "--container");
  grammar.exclude("--unit", "--cgroup");
  grammar.exclude("--container", "--cgroup");
}

Command parse_attach(Grammar& grammar, const Words& words) {
  AttachCommand command;
  TargetOptions& targets = command.targets;
  grammar.option("-d,--duration", {"SECONDS"}, "how long to trace (default 3)",
                 [&](const auto& word) { command.seconds = parse_duration(word, kShortestTrace); });
  grammar.flag("--children", "include descendants, present and future", targets.children);
  grammar
      .option("--port", chosen_from("PORT", running_ports), "trace whoever listens on this port",
              [&](const auto& word) { targets.port = parse_port(word); })
      .explain("TCP comes before UDP, and this network namespace before the others.");
  add_cgroup_options(grammar, targets);
  add_report_options(grammar, command.report);
  add_trace_options(grammar, command.trace);
  grammar.operands({"PID|NAME", Value::word, ids_or_names});
  const Words operands = grammar.parse(words, 0, 1);
  for (const std::string& word : operands) {
    if (looks_like_pid(word)) {
      targets.pids = {parse_pid(word)};
    } else {
      targets.name = word;
    }
  }
  const bool by_id_or_cgroup = !targets.pids.empty() || targets.names_cgroup();
  const int ways = int{by_id_or_cgroup} + int{!targets.name.empty()} + int{targets.port != 0};
  if (ways == 0)
    grammar.reject("attach needs a PID, a name, --port, --unit, --container or --cgroup");
  if (ways > 1)
    grammar.reject("a name or --port does not go with another way to choose the target");
  check_cgroup_options(grammar);
  check_report_options(grammar, command.report);
  grammar.exclude("--exact", "--overhead");
  return command;
}

Command parse_run(Grammar& grammar, const Words& words) {
  RunCommand command;
  bool children = true;
  grammar.option("-d,--duration", {"SECONDS"}, "report after this long, and let it run on",
                 [&](const auto& word) { command.seconds = parse_duration(word, kShortestTrace); });
  grammar.flag("--as-root", "under sudo, run the command as root", command.as_root);
  grammar.flag("--children", "include descendants (always on)", children);
  add_report_options(grammar, command.report);
  add_trace_options(grammar, command.trace);
  grammar.operands({"COMMAND", Value::command});
  command.argv = grammar.parse(words, 1, SIZE_MAX, "a command");
  check_report_options(grammar, command.report);
  grammar.exclude("--exact", "--overhead");
  return command;
}

Command parse_top(Grammar& grammar, const Words& words) {
  TopCommand command;
  grammar.list("-p,--pid", chosen_from("PID", running_ids),
               "only these processes; repeat it, or use commas",
               [&](const auto& word) { command.targets.pids.push_back(parse_pid(word)); });
  add_cgroup_options(grammar, command.targets);
  grammar.option(
      "-d,--delay", {"SECONDS"}, "the time between refreshes (default 1)",
      [&](const auto& word) { command.interval = parse_duration(word, kShortestRefresh); });
  grammar.flag("-b,--batch", "print each refresh; automatic when piped", command.batch);
  grammar.option("-n,--iterations", {"COUNT"}, "stop after this many refreshes",
                 [&](const auto& word) { command.count = parse_count(word); });
  grammar.flag("--json", "batch, with one report a line", command.json);
  grammar.path("--prometheus", a_file(), "batch, and keep metrics in this file", command.prometheus)
      .explain("It is replaced atomically at each refresh.");
  grammar.path("--replay", a_file(), "show a recording instead of tracing", command.replay);
  grammar
      .option("--when-level", a_level(), "record only around episodes at or above N",
              [&](const auto& word) { command.when_level = parse_level(word); })
      .explain("A deadlocked or stuck process counts.");
  add_trace_options(grammar, command.trace);
  grammar.parse(words);
  check_cgroup_options(grammar);
  for (const char* live :
       {"--cgroup", "--unit", "--container", "--record", "--exact", "--overhead", "--debuginfod"}) {
    grammar.exclude("--replay", live);
  }
  grammar.need("--when-level", "--record");
  grammar.exclude("--exact", "--overhead");
  return command;
}

Command parse_report(Grammar& grammar, const Words& words) {
  ReportCommand command;
  grammar.option("-p,--pid", {"PID"}, "only this process of the recording",
                 [&](const auto& word) { command.pid = parse_pid(word); });
  add_report_options(grammar, command.report);
  grammar.operands(a_file());
  command.recording = parse_path(grammar.parse(words, 1, 1, "a recording")[0]);
  check_report_options(grammar, command.report);
  return command;
}

Command parse_diff(Grammar& grammar, const Words& words) {
  DiffCommand command;
  add_output_options(grammar, command.report, FormatsOf::diff);
  grammar.option("--throughput", {"BEFORE,AFTER"}, "what you measured, to check the predicted gain",
                 [&](const auto& word) { command.throughputs = parse_throughputs(word); });
  grammar.operands(a_file());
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
  grammar
      .list("--only", {"TEXT"}, "run only the cases with this in their names",
            [&](const auto& word) { options.only.push_back(word); })
      .explain("A name is like atomic-add:fits. Repeat it, or use commas, for several.");
  grammar.option(
      "-d,--duration", {"SECONDS"}, "how long to trace each case (default 0.7)",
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

struct CommandParser {
  const CommandHelp& help;
  Command (*parse)(Grammar&, const Words&);
};

const std::array<CommandParser, 7> kParsers{{{kAttachHelp, parse_attach},
                                             {kRunHelp, parse_run},
                                             {kTopHelp, parse_top},
                                             {kReportHelp, parse_report},
                                             {kDiffHelp, parse_diff},
                                             {kCalibrateHelp, parse_calibrate},
                                             {kDoctorHelp, parse_doctor}}};

const CommandParser* parser_of(const std::string& name) {
  const auto* found = std::find_if(kParsers.begin(), kParsers.end(),
                                   [&](const auto& parser) { return name == parser.help.name; });
  return found == kParsers.end() ? nullptr : found;
}

}  // namespace

std::vector<CommandSyntax> command_syntaxes() {
  std::vector<CommandSyntax> syntaxes;
  for (const CommandParser& parser : kParsers) {
    Grammar grammar(parser.help);
    try {
      parser.parse(grammar, {"--help"});  // defines the options, and stops before using any
    } catch (const HelpRequested&) {
      syntaxes.push_back(grammar.syntax());
    }
  }
  return syntaxes;
}

Command parse_arguments(Words words) {
  if (words.empty()) throw UsageError("no PID or command was given; see conclevel --help");
  if (words[0] == "help" && words.size() > 1) words = {words[1], "--help"};
  const std::string first = words[0];
  if (first == "-h" || first == "--help" || first == "help") return PrintCommand{kGeneralHelp};
  if (first == "-V" || first == "--version") {
    return PrintCommand{"conclevel " CONCLEVEL_VERSION "\n"};
  }
  if (first == "--complete") return PrintCommand{completions_of({words.begin() + 1, words.end()})};
  if (first == "--manual-options") return PrintCommand{manual_options()};

  const CommandParser* parser = parser_of(first);
  if (parser != nullptr) {
    words.erase(words.begin());
  } else {
    parser = parser_of("attach");
  }
  try {
    Grammar grammar(parser->help);
    return parser->parse(grammar, words);
  } catch (const HelpRequested& help) {
    return PrintCommand{help.text};
  }
}

}  // namespace conclevel
