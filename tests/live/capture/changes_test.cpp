// Targets that change under the trace.
#include <csignal>
#include <set>

#include "tests/live/capture/captured.h"
#include "tests/live/cgroup.h"

namespace conclevel::test {

TEST_CASE("a frozen process is stopped, not idle or stuck") {
  const Cgroup group;
  const Changing target("timed-waits");
  group.add(target);
  write_file(group.path() + "/cgroup.freeze", "1");
  REQUIRE(
      eventually([&] { return contains(contents(group.path() + "/cgroup.events"), "frozen 1"); }));
  const Json report = json_of(tool({target.id(), "-d", "0.3", "--json"}));
  CHECK(report["state"] == "inconclusive");
  CHECK(contains(report["summary"], "stopped"));
}

TEST_CASE("after a stop, each timed wait is still the call that it was") {
  const Changing target("timed-waits");
  const auto all_in = [&](const std::string& state) {
    return run(shell("! grep -L '^State:." + state + "' /proc/$1/task/*/status | grep -q .",
                     {target.id()}))
               .status == 0;
  };
  REQUIRE(eventually([&] { return all_in("S"); }));
  target.signal(SIGSTOP);
  REQUIRE(eventually([&] { return all_in("T"); }));
  target.signal(SIGCONT);
  REQUIRE(eventually([&] { return all_in("S"); }));

  const ProcessSlice process = slices_of({.pids = {target.pid()}}, 0.1).back().processes.at(0);
  std::multiset<Call> calls;
  for (const ThreadSlice& thread : process.threads) calls.insert(thread.wait.value().call);
  CHECK(calls == std::multiset{Call::futex, Call::poll, Call::sleep, Call::sleep});
  CHECK(std::ranges::any_of(process.names, [](const NamedObject& named) {
    return named.place.name.starts_with("held_for_ever");
  }));
}

TEST_CASE("a runtime that is loaded during the trace is noticed") {
  const Changing target("load-runtime");
  Capture capture({.pids = {target.pid()}});
  const auto has_openmp = [&] {
    return std::ranges::count(all_of(slices_of(capture, 0.1), &ProcessSlice::runtimes), "openmp") >
           0;
  };
  CHECK(!has_openmp());
  target.send("\n");
  target.await("loaded");
  CHECK(eventually(has_openmp, 1.5));
}

TEST_CASE("a process that keeps running exec is judged on all its programs") {
  const Changing target("exec-again-and-again");
  const Json report = json_of(tool({target.id(), "-d", "1.5", "--json"}));
  INFO(report.dump());
  CHECK(report["level"] == 2);
  CHECK(report["findings"].at(0)["object"]["name"] == "shared_total");
}

TEST_CASE("a storm of short processes has true totals, and no level above 1") {
  const TempDir folder;
  // It ends by printing its children's CPU time.
  const std::string script =
      "for j in 1 2; do (for ((i = 0; i < 1500; i++)); do /bin/true; done) & done; wait; "
      "cut -d ' ' -f 16,17 /proc/$$/stat; :";
  const Outcome outcome =
      run(tool({"run", "--json", "-o", folder / "report", "--", "bash", "-c", script}));
  REQUIRE(outcome.status == 0);
  const Json report = Json::parse(contents(folder / "report"));
  INFO(report.dump());
  CHECK(report["events"]["forks"] == 3003);
  CHECK(report["events"]["exits"] == 3004);
  REQUIRE(report["level"].is_number());
  CHECK(report["level"] <= 1);
  double user = 0;
  double system = 0;
  std::istringstream(outcome.out) >> user >> system;
  const double cpu = (user + system) / static_cast<double>(sysconf(_SC_CLK_TCK));
  const double seconds = report["seconds"];
  CHECK(report["cpu_seconds"].get<double>() == Approx(cpu).epsilon(0.3));
  CHECK(report["time"]["io"] < 3 * seconds);
}

}  // namespace conclevel::test
