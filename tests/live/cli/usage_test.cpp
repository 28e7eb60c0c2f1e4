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
  return std::regex_replace(contents(page), std::regex(R"(\\-)"), "-");
}

}  // namespace

TEST_CASE("wrong usage gets one line and status 2") {
  // No process has this id, so a line that was accepted by mistake would trace nothing.
  const std::string pid = "2147483647";
  const std::vector<std::pair<Argv, std::string>> cases{
      {{}, "no PID or command"},
      {{"no-such-program"}, "neither a process id nor a command"},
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
      {{"--port", "0"}, "not a port"},
      {{"--port", "65536"}, "not a port"},
      {{"--unit", ""}, "name is empty"},
      {{pid, "--port", "80"}, "does not go with"},
      {{"no-such-program", "--unit", "a"}, "does not go with"},
      {{"--unit", "a", "--container", "b"}, "does not go with"},
      {{"top", "--replay", "a", "--unit", "b"}, "does not go with"},
      {{"diff", "a", "b", "--format", "folded"}, "not a format of diff"},
      {{"run"}, "needs a command"},
      {{"run", "--"}, "needs a command"},
      {{"run", "--nonsense", "--", "true"}, "not an option"},
      {{"top", "-p", pid, "-n", "0"}, "not a count"},
      {{"top", "-p", pid + ",x"}, "not a process id"},
      {{"top", "-p", pid, "--when-level", "3"}, "needs --record"},
      {{"top", "--replay", "a", "--record", "b"}, "does not go with"},
      {{"report"}, "needs a recording"},
      {{"diff", "a"}, "needs two recordings"},
      {{"diff", "a", "b", "--throughput", "1200"}, "is not two throughputs"},
      {{"diff", "a", "b", "--throughput", "0,5"}, "is not two throughputs"},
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
  const std::string page = manual(built("conclevel.1"));
  for (const std::string& command : kCommands) {
    const auto options = options_in_help(output_of(tool({command, "--help"})));
    CAPTURE(command);
    CHECK(bash_completions({command, "-"}) == options);
    const size_t start = page.find(".SS " + command + "\n");
    REQUIRE(start != std::string::npos);
    const std::string section = page.substr(start, page.find("\n.S", start) - start);
    for (const std::string& option : options) {
      CAPTURE(option);
      CHECK((option == "-h" || option == "--help" || mentions(section, option)));
    }
  }
  const std::string workload_page = manual(source("packaging/conclevel-workload.1"));
  for (const auto& option : options_in_help(output_of({built("conclevel-workload"), "--help"}))) {
    CAPTURE(option);
    CHECK(mentions(workload_page, option));
  }
}

TEST_CASE("completion knows what each word is for") {
  using Offered = std::set<std::string>;
  CHECK(bash_completions({""}) == Offered(kCommands.begin(), kCommands.end()));
  CHECK(bash_completions({"--vers"}) == Offered{"--version"});
  CHECK(bash_completions({"report", "--format", "f"}) == Offered{"folded"});
  CHECK(bash_completions({"diff", "--format", "f"}).empty());
  CHECK(bash_completions({"1", "--max-level", ""}).size() == 6);
  CHECK(bash_completions({"run", "--", "basenam"}) == Offered{"basename"});
  const auto answer = [](const Argv& words) { return output_of(tool(Argv{"--complete"} + words)); };
  CHECK(answer({"report", ""}) == "files\n");
  CHECK(answer({"top", "--cgroup", ""}) == "folders\n");
  CHECK(answer({"top", "-d", ""}) == "words\n");
  CHECK(answer({"run", "-d", "3", "make", "-"}) == "command 4\n");
  CHECK(answer({"run", "--exact", "--", "make", "-"}) == "command 4\n");
}

TEST_CASE("zsh completes options, values, files and the command of run") {
  const TempDir folder;
  write_file(folder / "night.rec", "");
  const char* script = R"zsh(zmodload zsh/zpty; cd $1; zpty shell zsh -f
    zpty -w shell "fpath=($2 \$fpath); path=($3 \$path); autoload compinit; compinit -u -D"
    zpty -w shell 'conclevel() { [[ $1 = --complete ]] && command conclevel "$@" || echo "<<$*>>" }'
    zpty -w shell $'conclevel calibrat\t'
    zpty -w shell $'conclevel report --form\tfol\tnig\t; conclevel run -- basenam\t; exit'
    zpty -r shell)zsh";
  const std::string screen =
      output_of({"env", "TERM=xterm", "zsh", "-fc", script, "zsh", folder.path(),
                 source("packaging"), std::filesystem::absolute(built("."))});
  INFO(screen);
  CHECK(contains(screen, "<<calibrate>>"));
  CHECK(contains(screen, "<<report --format folded night.rec>>"));
  CHECK(contains(screen, "<<run -- basename>>"));
}

}  // namespace conclevel::test
