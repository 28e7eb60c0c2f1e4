// Real output, held to the programs that consume it.
#include <filesystem>

#include "tests/live/tool.h"

namespace conclevel::test {
namespace {

void check_against_schema(const Argv& reports) {
  Child python({"/usr/bin/python3", source("tests/support/check_schema.py"),
                source("packaging/report.schema.json")});
  std::string expected;
  for (size_t i = 0; i < reports.size(); ++i) {
    python.send(Json::parse(reports[i]).dump() + "\n");
    expected += std::to_string(i) + " ok\n";
  }
  const Outcome outcome = python.wait();
  CHECK(outcome.out + outcome.err == expected);
}

void check_metrics(const std::string& metrics) {
  Child promtool({"promtool", "check", "metrics"});
  promtool.send(metrics);
  const Outcome outcome = promtool.wait();
  CAPTURE(metrics, outcome.out, outcome.err);
  CHECK(outcome.status == 0);
}

// The servers are given port 0, and log the one that they got.
std::string address_of(const Child& server) {
  server.await("TLS is disabled");
  const std::string log = server.err();
  const size_t start = log.find("127.0.0.1:", log.find("Listening on"));
  REQUIRE(start != std::string::npos);
  return log.substr(start, log.find_first_not_of("0123456789.:", start) - start);
}

}  // namespace

TEST_CASE("real reports follow the schema") {
  Argv reports = lines_of(output_of(tool({"top", "--replay", recorded_waker().path, "--json"})));
  REQUIRE_FALSE(reports.empty());
  reports.push_back(recorded_waker().json);
  reports.push_back(recorded_sleeper().json);
  reports.push_back(output_of(tool({"run", "--json", "-o", "-", "true"})));
  const TempDir folder;
  for (const char* workload : {"deadlock", "ticket-blocking", "matrix-per-worker"}) {
    output_of(tool({"run", "--json", "-o", folder / "report", built("conclevel-workload"), workload,
                    "--threads=2", "--seconds=0.3"}));
    reports.push_back(contents(folder / "report"));
  }
  check_against_schema(reports);
}

TEST_CASE("a hostile name stays plain text in every output") {
  // A process and its threads are named after the path that was executed.
  const TempDir folder;
  const std::string program = folder / "\x1b[2J\"\\\n\xff;x";
  std::filesystem::create_symlink(built("conclevel-workload"), program);
  Child target({program, "always-wake", "--threads=1", "--seconds=600", "--ready"});
  target.await("ready");
  const std::string rec = folder / "rec";
  const std::string live = output_of(tool({target.id(), "-d", "1", "--exact", "--record", rec}));
  const auto replayed = [&](const Argv& arguments) {
    return output_of(Argv{"env", "LC_ALL=C.UTF-8"} + tool(arguments));
  };
  const std::string json = replayed({"report", rec, "--json"});
  const std::string metrics = replayed({"report", rec, "--format", "prometheus"});
  for (const std::string& output :
       {live, json, metrics, replayed({"report", rec}),
        replayed({"report", rec, "--format", "folded"}), replayed({"top", "--replay", rec}),
        replayed({"top", "--replay", rec, "--json"}), replayed({"diff", rec, rec}),
        replayed({"diff", rec, rec, "--json"})}) {
    CAPTURE(output);
    CHECK(contains(output, "[2J"));
    CHECK(output.find_first_of("\x1b\xff") == std::string::npos);
    CHECK_FALSE(contains(output, "\\\n"));
  }
  CHECK(Json::accept(json));
  check_metrics(metrics);
}

TEST_CASE("Prometheus returns a workload's level") {
  const TempDir metrics, folder;
  const Child exporter({"prometheus-node-exporter", "--web.listen-address=127.0.0.1:0",
                        "--collector.disable-defaults", "--collector.textfile",
                        "--collector.textfile.directory=" + metrics.path()});
  write_file(folder / "config.yml",
             "global: {scrape_interval: 500ms}\n"
             "scrape_configs: [{job_name: node, static_configs: [{targets: ['" +
                 address_of(exporter) + "']}]}]\n");
  const Child server(
      {"prometheus", "--web.listen-address=127.0.0.1:0", "--config.file=" + (folder / "config.yml"),
       "--storage.tsdb.path=" + (folder / "data"), "--scrape.discovery-reload-interval=100ms"});
  const std::string url = "http://" + address_of(server);

  const Waker target;
  const Child top(shell(
      R"(umask 077; exec "$@")",
      tool({"top", "-b", "-p", target.id(), "-d", "0.3", "--prometheus", metrics / "c.prom"})));
  Outcome answer;
  const bool found = eventually([&] {
    answer = run({"promtool", "query", "instant", url, "conclevel_level{comm='conclevel-workl'}"});
    return contains(answer.out, "=> 3 @");
  });
  CAPTURE(answer.out, answer.err, top.err());
  CHECK(found);
  CHECK(mode_of(metrics / "c.prom") == 0644);
  check_metrics(contents(metrics / "c.prom"));
  output_of({"promtool", "check", "rules", source("packaging/alerts.yml")});
}

}  // namespace conclevel::test
