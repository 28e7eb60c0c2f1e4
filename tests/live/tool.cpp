#include "tests/live/tool.h"

#include <sys/stat.h>

#include <filesystem>

namespace conclevel::test {
namespace {

const TempDir& shared_folder() {
  static const TempDir folder;
  return folder;
}

// Another user may be unable to reach the checkout.
std::string public_copy() {
  for (const char* name : {"conclevel", "conclevel-workload"}) {
    if (exists(shared_folder() / name)) continue;
    std::filesystem::copy_file(built(name), shared_folder() / name);
    chmod((shared_folder() / name).c_str(), 0755);
  }
  return shared_folder() / "conclevel";
}

struct stat status_of(const std::string& path) {
  struct stat status {};
  INFO(path);
  REQUIRE(stat(path.c_str(), &status) == 0);
  return status;
}

Recorded record(const Child& target, const std::string& name, const Argv& options) {
  const std::string path = shared_folder() / name;
  return {path, output_of(tool({target.id(), "--json", "--record", path}) + options), target.id()};
}

}  // namespace

Argv operator+(Argv words, const Argv& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Argv tool(const Argv& arguments) {
  return Argv{built("conclevel")} + arguments;
}

Argv tool_unprivileged(const Argv& arguments) {
  return Argv{"setpriv",        "--reuid=65534",   "--regid=65534",
              "--clear-groups", "--inh-caps=-all", public_copy()} +
         arguments;
}

Argv tool_under_sudo(const Argv& arguments) {
  return Argv{"env", "SUDO_UID=65534", "SUDO_GID=65534", public_copy()} + arguments;
}

Argv shell(const std::string& script, const Argv& arguments) {
  return Argv{"sh", "-c", script, "sh"} + arguments;
}

std::string output_of(const Argv& argv) {
  const Outcome outcome = run(argv);
  CAPTURE(argv, outcome.out, outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

Json json_of(const Argv& argv) {
  return Json::parse(output_of(argv));
}

std::set<int> pids_of(const Json& report) {
  return report.at("pids").get<std::set<int>>();
}

std::set<std::string> bash_completions(const Argv& words) {
  const char* script = R"sh(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    _conclevel; for word in "${COMPREPLY[@]}"; do printf "%s\n" "$word"; done)sh";
  const Argv offered = lines_of(
      output_of(Argv{"bash", "-c", script, source("packaging/conclevel.bash")} + tool(words)));
  return {offered.begin(), offered.end()};
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

void check_refusal(const Argv& argv, int status, const std::string& cause) {
  const Outcome outcome = run(argv);
  CAPTURE(argv, cause, outcome.err);
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  CHECK(lines_of(outcome.err).size() == 1);
  CHECK(outcome.err.starts_with("conclevel: "));
  CHECK(contains(outcome.err, cause));
  CHECK(contains(outcome.err, "; "));
}

std::string contents(const std::string& path) {
  return read_file(path).value_or("");
}

bool exists(const std::string& path) {
  return std::filesystem::exists(path);
}

int mode_of(const std::string& path) {
  return static_cast<int>(status_of(path).st_mode & 0777);
}

int owner_of(const std::string& path) {
  return static_cast<int>(status_of(path).st_uid);
}

void await_snapshot(const std::string& recording) {
  REQUIRE(eventually([&] { return run(tool({"report", recording})).status == 0; }));
}

Sleeper::Sleeper() : Child({"sleep", "600"}) {
  REQUIRE(eventually([&] { return contains(contents("/proc/" + id() + "/stat"), "(sleep) S "); }));
}

Waker::Waker()
    : Child({built("conclevel-workload"), "always-wake", "--threads", "1", "--seconds", "600",
             "--ready"}) {
  await("ready");
}

const Recorded& recorded_sleeper() {
  static const Recorded recorded = record(Sleeper(), "sleeper.rec", {"-d", "0.5"});
  return recorded;
}

const Recorded& recorded_waker() {
  static const Recorded recorded = record(Waker(), "waker.rec", {"-d", "1.5", "--exact"});
  return recorded;
}

}  // namespace conclevel::test
