#include <csignal>

#include "tests/live/tool.h"

namespace conclevel::test {
namespace {

// By the names that a report gives them.
std::map<std::string, int> task_events_by_perf(const Argv& command) {
  const std::map<std::string, std::string> names{{"task:task_newtask", "forks"},
                                                 {"sched:sched_process_exit", "exits"},
                                                 {"sched:sched_process_exec", "execs"},
                                                 {"task:task_rename", "renames"}};
  const TempDir folder;
  Argv perf{"env", "LC_ALL=C", "perf", "stat", "-x,", "-o", folder / "counts"};
  for (const auto& [event, name] : names) perf = perf + Argv{"-e", event};
  const char* with_tracefs = R"(
    [ -d /sys/kernel/tracing/events ] || mount -t tracefs nodev /sys/kernel/tracing; exec "$@")";
  output_of(Argv{"unshare", "--mount"} + shell(with_tracefs, perf + command));

  std::map<std::string, int> counts;
  for (const std::string& line : lines_of(contents(folder / "counts"))) {
    for (const auto& [event, name] : names) {
      if (contains(line, event)) counts[name] = std::stoi(line);
    }
  }
  return counts;
}

}  // namespace

TEST_CASE("run leaves the command's streams alone, and passes on its status") {
  Child tracer(tool({"run", "--json", "--"}) + shell("read word; echo $word; echo e >&2; exit 7"));
  tracer.send("hello\n");
  const Outcome outcome = tracer.wait();
  CHECK(outcome.status == 7);
  CHECK(outcome.out == "hello\n");
  REQUIRE(outcome.err.starts_with("e\n"));
  CHECK(Json::parse(outcome.err.substr(2)).at("comm") == "sh");
}

TEST_CASE("run's other exit statuses") {
  CHECK(run(tool({"run", "--"}) + shell("kill -KILL $$")).status == 128 + SIGKILL);
  const Outcome gated = run(tool({"run", "--max-level", "5", "--"}) + shell("exit 3"));
  CHECK(gated.status == 1);
  CHECK(contains(gated.err, "failed with status 3"));
  const Argv waker{built("conclevel-workload"), "always-wake", "--threads=1", "--seconds=1"};
  CHECK(run(tool({"run", "--exact", "--max-level", "2", "--"}) + waker).status == 3);
}

TEST_CASE("a command that cannot be executed is an error, and leaves no file") {
  const TempDir folder;
  check_refusal(tool({"run", "--record", folder / "rec", "-o", folder / "out", folder / "missing"}),
                1, "No such file");
  CHECK_FALSE(exists(folder / "rec"));
  CHECK_FALSE(exists(folder / "out"));
  write_file(folder / "text", "");
  check_refusal(tool({"run", "--", folder / "text"}), 1, "Permission denied");
}

TEST_CASE("the command inherits arguments, descriptors, limits and signal dispositions") {
  const TempDir folder;
  const Argv inspect = shell(R"(echo "$@"; ls /proc/self/fd; ulimit -Sn)", {"-d", "--", "--json"});
  const Argv signals{"grep", "^Sig[BI]", "/proc/self/status"};
  const Argv odd = shell(R"(ulimit -Sn 500; exec 7</dev/null <&-; exec "$@")",
                         {"env", "--ignore-signal=PIPE,CHLD,INT"});
  const Argv traced = tool({"run", "-o", folder / "out", "--record", folder / "rec", "--force"});
  CHECK(output_of(odd + traced + inspect) == output_of(odd + inspect));
  CHECK(output_of(odd + traced + signals) == output_of(odd + signals));
  CHECK(output_of(traced + signals) == output_of(signals));
}

TEST_CASE("run covers children, and ends with the command") {
  const Outcome outcome = run(tool({"run", "--json", "--"}) + shell("sleep 600 & exit 0"));
  CHECK(outcome.status == 0);
  CHECK(Json::parse(outcome.err).at("events").at("forks") == 1);
}

TEST_CASE("run -d reports early, and a signal is passed on to the command") {
  Child tracer(tool({"run", "-d", "0.05", "--json", "--"}) +
               shell("trap 'exit 9' TERM; echo trapped; sleep 600 & wait"));
  tracer.await("trapped");
  tracer.await("\"notes\"");
  CHECK(tracer.running());
  tracer.signal(SIGTERM);
  CHECK(tracer.wait().status == 9);
}

TEST_CASE("run counts task events exactly, as perf stat does") {
  const int threads = GENERATE(0, 1);
  const Argv command{built("conclevel-workload"), threads == 0 ? "async-deferred" : "async-default",
                     "--calls=1", "--number=1000003"};
  const std::map<std::string, int> published{
      {"forks", threads}, {"exits", 1 + threads}, {"execs", 1}, {"renames", 1}};
  const TempDir folder;
  output_of(tool({"run", "--json", "-o", folder / "report", "--"}) + command);
  const Json events = Json::parse(contents(folder / "report")).at("events");
  CAPTURE(command, events.dump());
  for (const auto& [name, count] : published) CHECK(events.at(name) == count);
  CHECK(task_events_by_perf(command) == published);
}

TEST_CASE("under sudo the command runs as the invoker, unless --as-root") {
  const Argv identity = shell("id -ru; id -u; id -G; echo $USER; grep CapPrm /proc/self/status");
  CHECK(output_of(tool_under_sudo({"run", "--"}) + identity) ==
        "65534\n65534\n65534\nnobody\nCapPrm:\t0000000000000000\n");
  CHECK(output_of(tool_under_sudo({"run", "--as-root", "--", "id", "-u"})) == "0\n");
  check_refusal(Argv{"env", "SUDO_UID=-1"} + tool({"run", "--", "id"}), 1, "SUDO_UID");
}

}  // namespace conclevel::test
