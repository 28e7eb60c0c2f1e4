#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "tests/live/cgroup.h"
#include "tests/live/tool.h"

namespace conclevel::test {
namespace {

// Empty in a PID namespace, which hides them.
std::string kernel_thread() {
  return contains(contents("/proc/2/stat"), "(kthreadd) ") ? "2" : "";
}

}  // namespace

TEST_CASE("what cannot be traced is refused") {
  check_refusal(tool({"2147483647"}), 1, "no such process");
  check_refusal(tool({"top", "-p", "2147483647"}), 1, "no such process");
  check_refusal(shell(R"(exec "$@" $$)", tool({"attach"})), 1, "itself");
  if (!kernel_thread().empty()) check_refusal(tool({kernel_thread()}), 1, "kernel thread");

  const Child zombie({"true"});
  REQUIRE(eventually([&] { return !zombie.running(); }));
  check_refusal(tool({zombie.id()}), 1, "zombie");

  const TempDir folder;
  check_refusal(tool({"attach", "--cgroup", folder.path()}), 1, "is not a cgroup");
}

TEST_CASE("missing privileges are named") {
  const Sleeper target;
  check_refusal(tool_unprivileged({target.id()}), 1, "CAP_BPF");
  check_refusal(tool_unprivileged({"top", "-p", target.id()}), 1, "CAP_BPF");
  check_refusal(tool_unprivileged({"run", "--", "echo", "must not run"}), 1, "CAP_BPF");
  check_refusal(tool_unprivileged({"calibrate", "--no-save"}), 1, "CAP_BPF");

  const Outcome doctor = run(tool_unprivileged({"doctor"}));
  CHECK(doctor.status == 1);
  CHECK(contains(doctor.out, "FAIL"));
  CHECK(contains(doctor.out, "remedy: run as root"));
}

TEST_CASE("doctor really traces") {
  const Json doctor = json_of(tool({"doctor", "--json"}));
  CHECK(doctor.at("ready") == true);
  std::map<std::string, bool> met;
  for (const Json& check : doctor.at("checks")) met[check.at("name")] = check.at("met");
  CHECK(met.at("trial trace"));
  CHECK_FALSE(met.at("calibration profile"));
}

TEST_CASE("attach gives the verdict") {
  const Json idle = Json::parse(recorded_sleeper().json);
  CHECK(idle.at("state") == "idle");
  CHECK(idle.at("level").is_null());
  CHECK(idle.at("comm") == "sleep");
  const Json busy = Json::parse(recorded_waker().json);
  CHECK(busy.at("level") == 3);
  CHECK(busy.at("pid").dump() == recorded_waker().pid);
  CHECK(busy.at("seconds") >= 1.5);
}

TEST_CASE("a thread's id stands for its process") {
  Child pool({built("conclevel-workload"), "idle-pool", "--threads=2", "--seconds=600", "--ready"});
  pool.await("ready");
  std::string thread;
  for (const auto& task : std::filesystem::directory_iterator("/proc/" + pool.id() + "/task")) {
    if (task.path().filename() != pool.id()) thread = task.path().filename();
  }
  const Json report = json_of(tool({thread, "-d", "50ms", "--json", "--overhead", "1%"}));
  CHECK(report.at("pid") == pool.pid());
  CHECK(contains(report.at("notes").dump(), thread + " is a thread"));
}

TEST_CASE("a signal or the target's exit ends a trace early, with a report") {
  const int number = GENERATE(SIGINT, SIGTERM, 0);
  CAPTURE(number);
  const TempDir folder;
  const Sleeper target;
  Child tracer(tool({target.id(), "-d", "1h", "--json", "--record", folder / "rec"}));
  await_snapshot(folder / "rec");
  number != 0 ? tracer.signal(number) : target.signal(SIGKILL);
  const Outcome outcome = tracer.wait();
  CHECK(outcome.status == 0);
  CHECK(Json::parse(outcome.out).at("pid") == target.pid());
  CHECK(output_of(tool({"report", folder / "rec", "--json"})) == outcome.out);
  if (number != 0) CHECK(target.running());
}

TEST_CASE("Ctrl-Z stops the tracer, which then carries on") {
  const TempDir folder;
  const Sleeper target;
  Child tracer(tool({target.id(), "-d", "1h", "--json", "--record", folder / "rec"}));
  await_snapshot(folder / "rec");
  const auto stopped = [&] { return contains(contents("/proc/" + tracer.id() + "/stat"), ") T "); };
  tracer.signal(SIGTSTP);
  REQUIRE(eventually(stopped));
  const size_t size = contents(folder / "rec").size();
  tracer.signal(SIGCONT);
  CHECK(eventually([&] { return contents(folder / "rec").size() > size; }));
  tracer.signal(SIGINT);
  CHECK(tracer.wait().status == 0);
}

TEST_CASE("--children and --cgroup give one report on several processes") {
  Child parent(shell("sleep 600 & echo $! started; wait"));
  parent.await("started");
  const int child = std::stoi(parent.out());
  CHECK(pids_of(json_of(tool({parent.id(), "-d", "0.05", "--json", "--children"}))) ==
        std::set{parent.pid(), child});

  const Cgroup cgroup;
  const Sleeper one, other;
  cgroup.add(one);
  cgroup.add(other);
  CHECK(pids_of(json_of(tool({"attach", "--cgroup", cgroup.path(), "-d", "0.05", "--json"}))) ==
        std::set{one.pid(), other.pid()});
}

TEST_CASE("a terminal gets progress and colour, unless NO_COLOR") {
  const Sleeper target;
  const auto on_terminal = [&](const std::string& no_color) {
    return output_of({"env", "TERM=xterm", "SHELL=/bin/sh", "NO_COLOR=" + no_color,
                      "TOOL=" + built("conclevel"), "script", "-qec",
                      "\"$TOOL\" -d 0.05 " + target.id(), "/dev/null"});
  };
  const std::string coloured = on_terminal("");
  CHECK(contains(coloured, "Ctrl-C ends early"));
  CHECK(contains(coloured, "\x1b[0m"));
  CHECK_FALSE(contains(on_terminal("1"), "\x1b[0m"));
}

}  // namespace conclevel::test
