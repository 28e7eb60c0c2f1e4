// report, diff and --max-level.
#include <unistd.h>

#include "tests/live/tool.h"

namespace conclevel::test {

TEST_CASE("an unprivileged user gets the live JSON from a recording") {
  const Recorded& live = recorded_waker();
  CHECK(mode_of(live.path) == 0600);
  const TempDir folder;
  write_file(folder / "rec", contents(live.path));
  REQUIRE(chown((folder / "rec").c_str(), kNobody, kNobody) == 0);
  CHECK(output_of(tool_unprivileged({"report", folder / "rec", "--json"})) == live.json);
  CHECK(output_of(shell(R"(file=$1; shift; cat "$file" | "$@")",
                        Argv{live.path} + tool({"report", "/dev/stdin", "--json"}))) == live.json);
}

TEST_CASE("report has each format") {
  const auto as = [](const char* format) {
    return output_of(tool({"report", recorded_waker().path, "--format", format}));
  };
  CHECK(as("text").starts_with("Level 3"));
  CHECK(as("json") == recorded_waker().json);
  CHECK(contains(as("folded"), "syscall-per-op"));
  CHECK(contains(as("html"), "Level 3 (system call)"));
  CHECK(as("pprof").starts_with("\x1f\x8b"));
  CHECK(as("pprof-holders").starts_with("\x1f\x8b"));
  CHECK(contains(as("prometheus"), "conclevel_level{comm=\"conclevel-workl\"} 3\n"));
}

TEST_CASE("--max-level is a gate") {
  const auto gate = [](const std::string& recording, const char* level) {
    const Outcome outcome = run(tool({"report", recording, "--max-level", level}));
    CHECK_FALSE(outcome.out.empty());
    CHECK(contains(outcome.err, "--max-level") == (outcome.status == 3));
    return outcome.status;
  };
  CHECK(gate(recorded_waker().path, "2") == 3);
  CHECK(gate(recorded_waker().path, "3") == 0);
  CHECK(gate(recorded_sleeper().path, "0") == 0);
}

TEST_CASE("a recording that was cut short says so") {
  const TempDir folder;
  const std::string whole = contents(recorded_waker().path);
  write_file(folder / "cut", whole.substr(0, whole.size() - 5));
  const Outcome outcome = run(tool({"report", folder / "cut", "--json"}));
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "cut short"));
  const Json report = Json::parse(outcome.out);
  CHECK(contains(report.at("notes").dump(), "cut short"));
  CHECK(report.at("seconds") == Json::parse(recorded_waker().json).at("seconds"));
  CHECK(contains(run(tool({"top", "--replay", folder / "cut"})).err, "cut short"));
}

TEST_CASE("recordings joined with cat say so, and do not pass a gate") {
  const TempDir folder;
  write_file(folder / "both", contents(recorded_sleeper().path) + contents(recorded_waker().path));
  for (const Argv& command : {Argv{"report"}, Argv{"top", "--replay"}}) {
    const Outcome outcome = run(tool(command + Argv{folder / "both"}));
    CHECK(outcome.status == 0);
    CHECK(contains(outcome.err, "Another recording follows"));
  }
  check_refusal(tool({"report", folder / "both", "--max-level", "2"}), 1, "several recordings");
}

TEST_CASE("what is not a recording is refused") {
  const TempDir folder;
  write_file(folder / "json", recorded_waker().json);
  write_file(folder / "stub", contents(recorded_waker().path).substr(0, 40));
  for (const Argv& command :
       {Argv{"report"}, Argv{"top", "--replay"}, Argv{"diff", recorded_sleeper().path}}) {
    check_refusal(tool(command + Argv{folder / "json"}), 1, "not a conclevel recording");
    check_refusal(tool(command + Argv{folder / "stub"}), 1, "cut short");
    check_refusal(tool(command + Argv{folder / "missing"}), 1, "No such file");
    check_refusal(tool(command + Argv{folder.path()}), 1, "Is a directory");
  }
  check_refusal(tool({"report", recorded_waker().path, "-p", "2147483647"}), 1, "no process");
}

TEST_CASE("diff shows what went away") {
  const Argv command = tool({"diff", recorded_waker().path, recorded_sleeper().path});
  const Json change = json_of(command + Argv{"--json"});
  CHECK(change.at("before").at("level") == 3);
  CHECK(change.at("after").at("state") == "idle");
  CHECK(change.at("gone").at(0).at("pattern") == "syscall-per-op");
  CHECK(change.at("new").empty());
  CHECK(contains(output_of(command), "Gone"));
  CHECK(contains(output_of(command + Argv{"--throughput", "2,5", "--format", "html"}), "2.50x"));
}

}  // namespace conclevel::test
