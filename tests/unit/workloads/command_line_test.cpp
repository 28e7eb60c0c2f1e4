#include <csignal>
#include <cstdint>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/child.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

using nlohmann::json;

Argv workload(Argv arguments) {
  arguments.insert(arguments.begin(), built("conclevel-workload"));
  return arguments;
}

std::vector<json> json_lines(const Outcome& outcome) {
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  std::vector<json> rows;
  std::istringstream lines(outcome.out);
  for (std::string line; std::getline(lines, line);) rows.push_back(json::parse(line));
  return rows;
}

std::uint64_t progress_in(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::uint64_t sum = 0;
  for (std::uint64_t slot[16]; file.read(reinterpret_cast<char*>(slot), sizeof slot);) {
    sum += slot[0];
  }
  return sum;
}

Outcome run_with_limit(const std::string& limit, const Argv& arguments) {
  Argv argv = {"sh", "-c", "ulimit " + limit + " && exec \"$@\"", "sh"};
  for (const std::string& argument : workload(arguments)) argv.push_back(argument);
  return run(argv);
}

}  // namespace

TEST_CASE("every listed workload runs and passes its own check") {
  const json listed = json_lines(run(workload({"list", "--json"}))).at(0);
  const std::string described = run(workload({"list"})).out;
  REQUIRE(listed.size() == 38);
  Argv arguments = {"--json",   "--threads=3",     "--seconds=0.02", "--number=10007",
                    "--fib=15", "--connections=9", "--latency-ms=1"};
  for (const json& row : listed) {
    arguments.push_back(row.at("name"));
    CHECK(contains(described, row.at("description")));
    CHECK_FALSE(row.at("fits").empty());
  }

  const std::vector<json> results = json_lines(run(workload(arguments)));
  REQUIRE(results.size() == listed.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    CHECK(results[i].at("name") == listed[i].at("name"));
    CHECK(results[i].at("ns_per_op").is_null() == (results[i].at("operations") == 0));
  }
}

TEST_CASE("several names and a range of threads make a table") {
  const Outcome outcome =
      run(workload({"tls-add", "mutex-add", "--threads=1-2", "--seconds=0.01"}));
  REQUIRE(outcome.status == 0);
  CHECK(contains(outcome.out, "mutex-add, 2 threads: "));
  CHECK(contains(outcome.out, "threads:              1           2\ntls-add "));
}

TEST_CASE("a workload with more threads than --threads counts them all") {
  const Outcome outcome = run(workload({"slow-stage", "--threads=1", "--seconds=0.3", "--json"}));
  const json row = json_lines(outcome).at(0);
  CHECK(row.at("threads") == 3);
  CHECK(row.at("operations") > 0);  // only the last thread counts any
}

TEST_CASE("jobs with an end do exactly what was asked") {
  for (const json& row : json_lines(run(workload(
           {"async-deferred", "async-promise", "async-churn", "io-ideal", "io-futures",
            "io-blocking", "--calls=7", "--number=91", "--connections=7", "--fib=9", "--json"})))) {
    CHECK(row.at("operations") == 7);
    const double thread_seconds = row.at("threads").get<int>() * row.at("seconds").get<double>();
    CHECK(row.at("ns_per_op").get<double>() == Approx(thread_seconds * 1e9 / 7));
  }
}

TEST_CASE("another process can follow a run, and end it early") {
  const std::string name = GENERATE("ticket-spin", "busy-pool", "matrix-local", "async-churn");
  const TempDir folder;
  Child child(workload({name, "--threads=4", "--seconds=3600", "--ready", "--json", "--progress",
                        folder / "count"}));
  child.await("ready\n");
  REQUIRE(eventually([&] { return progress_in(folder / "count") > 0; }));
  child.signal(name == "busy-pool" ? SIGINT : SIGTERM);

  const json result = json_lines(child.wait()).at(0);
  CHECK(result.at("name") == name);
  // The file also counts what was done before the steady state.
  CHECK(result.at("operations") <= progress_in(folder / "count"));
}

TEST_CASE("a low descriptor limit is raised, or explained") {
  const Argv arguments = {"io-futures", "--connections=300", "--latency-ms=100",
                          "--fib=1",    "--threads=2",       "--json"};
  CHECK(json_lines(run_with_limit("-Sn 64", arguments)).at(0).at("operations") == 300);

  // With CAP_SYS_RESOURCE even the hard limit can be raised.
  const Outcome capped = run_with_limit("-n 64", arguments);
  INFO(capped.err);
  CHECK(capped.status == (contains(capped.err, "hard limit is 64; lower --connections") ? 1 : 0));
}

TEST_CASE("bad input gets one line that names it") {
  struct Case {
    Argv arguments;
    std::string named;
    int status = 2;
  };
  const Case cases[] = {
      {{}, "name a workload"},
      {{"mutex"}, "no workload 'mutex'"},
      {{"deadlock", "deadlock"}, "twice"},
      {{"list", "compute"}, "`list` takes no names"},
      {{"compute", "--fast"}, "--fast"},
      {{"compute", "--threads=0"}, "--threads"},
      {{"compute", "--threads=4-2"}, "--threads"},
      {{"compute", "--threads=2x"}, "--threads"},
      {{"compute", "--seconds=nan"}, "--seconds"},
      {{"compute", "--seconds=-1"}, "--seconds"},
      {{"async-thread", "--calls=0"}, "--calls"},
      {{"io-ideal", "--fib=99"}, "--fib"},
      {{"compute", "--progress=/"}, "--progress", 1},
  };
  for (const Case& bad : cases) {
    const Outcome outcome = run(workload(bad.arguments));
    INFO(bad.named << ": " << outcome.err);
    CHECK(outcome.status == bad.status);
    CHECK(contains(outcome.err, bad.named));
    CHECK(outcome.err.find('\n') + 1 == outcome.err.size());
    CHECK(outcome.out.empty());
  }
}

}  // namespace conclevel::test
