#include <nlohmann/json.hpp>

#include "conclevel/export/folded.h"
#include "conclevel/export/json.h"
#include "conclevel/export/prometheus.h"
#include "conclevel/view/escape.h"
#include "tests/support/catch.h"
#include "tests/support/child.h"
#include "tests/support/files.h"
#include "tests/unit/view/samples.h"

using namespace conclevel;
using namespace conclevel::test;
using nlohmann::json;

namespace {

std::string held_to_schema(const std::string& lines) {
  Child python({"/usr/bin/python3", source("tests/support/check_schema.py"),
                source("packaging/report.schema.json")});
  python.send(lines);
  const Outcome outcome = python.wait();
  return outcome.out + outcome.err;
}

}  // namespace

TEST_CASE("JSON follows the contract") {
  const json report = json::parse(to_json(convoy_report()));
  CHECK(report["schema"] == 1);
  CHECK(report["started"] == "2023-11-14T22:13:20Z");
  CHECK(report["state"] == "classified");
  CHECK(report["level"] == 4);
  CHECK(report["impact"] == 0.79);
  CHECK(report["time"]["level4"] == 4.26);
  CHECK(report["events"]["futex_waits"] == 144000);
  CHECK(report["events"]["estimated"] == json::array({"futex_waits"}));
  const json& finding = report["findings"][0];
  CHECK(finding["pattern"] == "lock-convoy");
  CHECK(finding["object"]["address"] == "0xffff55d0c0a04040");
  CHECK(finding["sites"][0]["line"] == 88);
  CHECK(finding["waits"]["histogram"][0] ==
        json{{"from_seconds", 2e-6}, {"to_seconds", 4e-6}, {"count", 900}});
}

TEST_CASE("JSON has the waits, the graph and the bottleneck") {
  const json report = json::parse(to_json(limited_report()));
  const json speedup{{"expected", 3.6}, {"low", 3.1}, {"high", 4}};
  CHECK(report["bottleneck"]["kind"] == "lock");
  CHECK(report["bottleneck"]["finding"] == 0);
  CHECK(report["bottleneck"]["speedup"] == speedup);
  CHECK(report["bottleneck"]["next"] == "cpu");
  CHECK(report["waiting"][0]["role"] == "work");
  CHECK(report["waiting"][0].at("finding").is_null());
  CHECK(report["waiting"][1]["waiters"] == 1.42);
  CHECK(report["waiting"][1]["object"]["name"] == "queue_lock");
  CHECK(report["waiting"][1]["frames"][1]["language"] == "native");
  CHECK(report["graph"]["nodes"][1]["bottleneck"] == true);
  CHECK(report["graph"]["edges"][2] == json{{"from", 0}, {"to", 2}, {"waiters", 0.5}});
  CHECK(report["findings"][0]["work_sites"][0]["function"] == "price_basket");
  CHECK(report["findings"][0]["hold_seconds"] == 0.0032);
  CHECK(report["findings"][0]["speedup"] == speedup);
  CHECK(report["unit"] == "shop.service");
  CHECK(report.at("container").is_null());
  CHECK(json::parse(to_json(idle_report(1, "init"))).at("bottleneck").is_null());
}

TEST_CASE("what was not measured is null, and a measured zero is zero") {
  const json idle = json::parse(to_json(idle_report(1, "init")));
  for (const char* key : {"level", "impact", "kernel_share", "counters", "calibrated"}) {
    CHECK(idle.at(key).is_null());
  }
  const json convoy = json::parse(to_json(convoy_report()));
  CHECK(convoy["events"].at("yields").is_null());
  CHECK(convoy["events"]["forks"] == 0);
  CHECK(convoy["findings"][0]["stacks"][0]["frames"][0].at("line").is_null());
}

TEST_CASE("hostile names stay plain text after the JSON is decoded") {
  const std::string text = to_json(full_report(kHostile));
  CHECK(is_plain(text));
  CHECK(!contains(text, "\\u001b"));
  CHECK(json::parse(text)["threads"][0]["name"] == escape(kHostile));
}

TEST_CASE("the schema accepts each kind of report, and rejects wrong ones") {
  const json good = json::parse(to_json(limited_report()));
  std::string lines;
  for (const json& patch : {json{{"surprise", 1}}, json{{"level", 6}}, json{{"state", "idle"}}}) {
    json bad = good;
    bad.update(patch);
    lines += bad.dump() + "\n";
  }
  lines += good.dump() + "\n";
  lines +=
      to_json_lines(overview_of({full_report(kHostile), deadlock_report(), idle_report(1, "")}));
  CHECK(std::count(lines.begin(), lines.end(), '\n') == 7);
  const std::string outcome = held_to_schema(lines);
  CAPTURE(outcome);
  for (const char* part : {"0 rejected", "1 rejected", "2 rejected", "3 ok\n4 ok\n5 ok\n6 ok\n"}) {
    CHECK(contains(outcome, part));
  }
}

TEST_CASE("folded stacks run from the root and weigh lost microseconds") {
  CHECK(to_folded(convoy_report()) ==
        "shop;count_hit (orders.cpp:41);[L2 false-sharing stats] 480000\n"
        "shop;dequeue (orders.cpp:120);pthread_cond_wait;[L4 lock-convoy queue_lock] 1065000\n"
        "shop;serve (orders.cpp:30);enqueue (orders.cpp:88);pthread_cond_wait;"
        "[L4 lock-convoy queue_lock] 3195000\n");
  CHECK(to_folded(idle_report(1, "init")).empty());
  const std::string hostile = to_folded(full_report(kHostile));
  CHECK(is_plain(hostile));
  CHECK(std::count(hostile.begin(), hostile.end(), ';') == 7);  // two findings, and a wait
}

TEST_CASE("folded stacks add the waits that no finding is charged for") {
  CHECK(to_folded(limited_report()) ==
        "shop;[wait io];ask_bank (orders.cpp:55);read 1500000\n"
        "shop;[wait work];next_job (orders.cpp:20);pthread_cond_wait 150000000\n" +
            to_folded(convoy_report()));
}

TEST_CASE("metrics give the gain, and tell two services of one name apart") {
  Report other = convoy_report(2);
  other.level = 2;
  other.service.container = std::string(64, 'c');
  Report resting = idle_report(3, "shop");
  resting.service.unit = "session-7.scope";
  const std::string text = to_prometheus(overview_of({limited_report(1), other, resting}));
  CAPTURE(text);
  for (const char* line :
       {R"(conclevel_level{comm="shop"} 4)", R"(conclevel_speedup_ratio{comm="shop"} 3.6)",
        R"(conclevel_bottleneck_processes{comm="shop",kind="lock"} 1)",
        R"(conclevel_service_level{comm="shop",unit="shop.service",container=""} 4)",
        R"(conclevel_service_level{comm="shop",unit="",container="cccccccccccc"} 2)"}) {
    CHECK(contains(text, std::string(line) + "\n"));
  }
  CHECK(!contains(text, "session-7"));
  CHECK(!contains(to_prometheus(convoy_report()), "speedup"));
}

TEST_CASE("metrics keep a bounded set of services") {
  std::vector<Report> reports(25, convoy_report());
  for (size_t i = 0; i < reports.size(); ++i) reports[i].service.unit = std::to_string(i + 1);
  const std::string text = to_prometheus(overview_of(reports));
  CHECK(contains(text, "unit=\"20\""));
  CHECK(!contains(text, "unit=\"21\""));
  CHECK(contains(text, "\nconclevel_omitted_services 5\n"));
}

TEST_CASE("metrics add up the processes of one name") {
  Overview overview =
      overview_of({convoy_report(1), convoy_report(2), convoy_report(3), idle_report(4, "init")});
  overview.processes[2].exited = true;
  const std::string text = to_prometheus(overview);
  CAPTURE(text);
  CHECK(contains(text, "\nconclevel_level{comm=\"shop\"} 4\n"));
  CHECK(contains(text, "\nconclevel_sync_load{comm=\"shop\",pattern=\"lock-convoy\"} 2.84\n"));
  CHECK(contains(text, "\nconclevel_processes{level=\"4\"} 2\n"));
  CHECK(contains(text, "\nconclevel_refresh_timestamp_seconds 1700000003\n"));
  CHECK(!contains(text, "conclevel_level{comm=\"init\"}"));
}

TEST_CASE("metrics keep a bounded set of names, with hung processes among them") {
  std::vector<Report> reports;
  for (Pid pid = 1; pid <= 30; ++pid) reports.push_back(convoy_report(pid, std::to_string(pid)));
  reports.push_back(deadlock_report());
  const std::string text = to_prometheus(overview_of(reports));
  CHECK(contains(text, "conclevel_state_processes{comm=\"bank\",state=\"deadlock\"} 1\n"));
  CHECK(contains(text, "comm=\"19\""));
  CHECK(!contains(text, "comm=\"20\""));
  CHECK(contains(text, "\nconclevel_omitted_names 11\n"));
}

TEST_CASE("promtool accepts the metrics of hostile names, and the alert rules") {
  const std::string metrics =
      to_prometheus(overview_of({full_report(kHostile), deadlock_report()}));
  CHECK(is_plain(metrics));
  Child promtool({"promtool", "check", "metrics"});
  promtool.send(metrics);
  for (const Outcome& outcome :
       {promtool.wait(), run({"promtool", "check", "rules", source("packaging/alerts.yml")})}) {
    CAPTURE(outcome.out, outcome.err);
    CHECK(outcome.status == 0);
  }
}
