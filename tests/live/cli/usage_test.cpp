// Command lines that are wrong, and the help for them.
#include <regex>
#include <set>

#include "tests/live/tool.h"

namespace conclevel::test {
namespace {

const Argv kCommands{"attach", "run", "top", "report", "diff", "calibrate", "doctor"};

std::set<std::string> options_in_help(const std::string& help) {
  std::set<std::string> options;
  for (const std::string& line : lines_of(help)) {
    if (!line.starts_with("  -")) continue;
    std::istringstream names(line.substr(2, line.find(' ', 2) - 2));
    for (std::string name; std::getline(names, name, ',');) options.insert(name);
  }
  REQUIRE(options.contains("--help"));
  return options;
}

bool mentions(const std::string& text, const std::string& option) {
  return std::regex_search(text, std::regex("[^-a-z]" + option + "[^-a-z]"));
}

std::string manual(const std::string& page) {
  return std::regex_replace(contents(source(page)), std::regex(R"(\\-)"), "-");
}

std::set<std::string> bash_completions(const Argv& words) {
  const char* script = R"sh(source "$0"; COMP_WORDS=(conclevel "$@"); COMP_CWORD=$#
    _conclevel; printf '%s\n' "${COMPREPLY[@]}")sh";
  const Argv offered =
      lines_of(output_of(Argv{"bash", "-c", script, source("packaging/conclevel.bash")} + words));
  return {offered.begin(), offered.end()};
}

}  // namespace

TEST_CASE("wrong usage gets one line and status 2") {
  // No process has this id, so a line that was accepted by mistake would trace nothing.
  const std::string pid = "2147483647";
  const std::vector<std::pair<Argv, std::string>> cases{
      {{}, "no PID or command"},
      {{"firefox"}, "neither a process id nor a command"},
      {{"attach"}, "needs a PID"},
      {{"attach", "12x"}, "not a process id"},
      {{"0"}, "not a process id"},
      {{"-5"}, "not a process id"},
      {{""}, "not a process id"},
      {{"99999999999999999999"}, "not a process id"},
      {{"attach", "a\nb\x1b[2J"}, R"(a\nb\x1b[2J)"},
      {{pid, pid}, "one word too many"},
      {{"calibrate", "--only", "nothing,"}, "has an empty item"},
      {{pid, "--nonsense"}, "'--nonsense' is not an option"},
      {{pid, "-d"}, "--duration needs a value"},
      {{pid, "-d", "0"}, "duration"},
      {{pid, "-d", "-1"}, "duration"},
      {{pid, "-d", "nan"}, "duration"},
      {{pid, "-d", "inf"}, "duration"},
      {{pid, "-d", "3 s"}, "duration"},
      {{pid, "--max-level", "6"}, "not a level"},
      {{pid, "--overhead", "0"}, "overhead budget"},
      {{pid, "--overhead", "5", "--exact"}, "does not go with"},
      {{pid, "--format", "xml"}, "not a format"},
      {{pid, "--json", "--format", "text"}, "does not go with"},
      {{pid, "--format", "text", "--json"}, "does not go with"},
      {{pid, "--record", ""}, "path is empty"},
      {{pid, "--record", "--json"}, "where a path should"},
      {{"run"}, "needs a command"},
      {{"run", "--"}, "needs a command"},
      {{"run", "--nonsense", "--", "true"}, "not an option"},
      {{"top", "-p", pid, "-n", "0"}, "not a count"},
      {{"top", "-p", pid + ",x"}, "not a process id"},
      {{"top", "-p", pid, "--when-level", "3"}, "needs --record"},
      {{"top", "--replay", "a", "--record", "b"}, "does not go with"},
      {{"report"}, "needs a recording"},
      {{"diff", "a"}, "needs two recordings"},
      {{"calibrate", "--only", "nonsense"}, "names no case"},
      {{"doctor", "now"}, "one word too many"},
  };
  for (const auto& [arguments, cause] : cases) check_refusal(tool(arguments), 2, cause);
}

TEST_CASE("--version and --help") {
  CHECK(output_of(tool({"--version"})) == "conclevel " CONCLEVEL_VERSION "\n");
  const std::string general = output_of(tool({"--help"}));
  for (const std::string& command : kCommands) {
    CHECK(contains(general, command));
    const std::string help = output_of(tool({command, "--help"}));
    CHECK(contains(help, "Examples:"));
    for (const std::string& line : lines_of(general + help)) {
      INFO(line);
      CHECK(line.size() <= 80);
    }
  }
}

TEST_CASE("the manual pages and completions know every option") {
  const std::string page = manual("packaging/conclevel.1");
  const std::string zsh = contents(source("packaging/_conclevel"));
  for (const std::string& command : kCommands + Argv{""}) {
    const Argv words = command.empty() ? Argv{} : Argv{command};
    const auto options = options_in_help(output_of(tool(words + Argv{"--help"})));
    CAPTURE(command);
    CHECK(bash_completions(words + Argv{"-"}) == options);
    for (const std::string& option : options) {
      CAPTURE(option);
      CHECK(mentions(page, option));
      CHECK(mentions(zsh, option));
    }
  }
  const std::string workload_page = manual("packaging/conclevel-workload.1");
  for (const auto& option : options_in_help(output_of({built("conclevel-workload"), "--help"}))) {
    CAPTURE(option);
    CHECK(mentions(workload_page, option));
  }
  CHECK(bash_completions({"report", "--format", "f"}) == std::set<std::string>{"folded"});
}

}  // namespace conclevel::test
